package yarn

import (
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
)

// asNodeManager returns the site as the NodeManager reads it. The files do not say who
// runs it: that is either the user as whom Headroom calls YARN, or Headroom's own.
func (s Site) asNodeManager(caller string) Site {
	me, err := user.Current()
	if err != nil {
		return s.readBy(caller)
	}
	named, own := s.readBy(caller), s.readBy(me.Username)
	switch {
	case slices.Equal(named.LocalDirs(), own.LocalDirs()): // so no disk is asked, which might hang
		return named
	case named.hasRun():
		return named
	case own.hasRun(), me.Uid != "0": // only root can watch another user's containers
		return own
	}
	return named
}

// readBy adds the system properties of a user's JVM, which win over the files.
func (s Site) readBy(name string) Site {
	props := properties{}
	maps.Copy(props, s.props)
	props["user.name"] = property{value: name}
	props["java.io.tmpdir"] = property{value: "/tmp"}
	props["file.separator"] = property{value: "/"}
	props["path.separator"] = property{value: ":"}
	if account, err := user.Lookup(name); err == nil {
		props["user.home"] = property{value: account.HomeDir}
	}
	return Site{props}
}

// hasRun reports whether a NodeManager has made its own directory in one of the local dirs.
func (s Site) hasRun() bool {
	return slices.ContainsFunc(s.LocalDirs(), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "nmPrivate"))
		return err == nil
	})
}
