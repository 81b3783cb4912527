// Package yarn talks to stock Hadoop YARN: it reads Hadoop's configuration files
// and calls the REST APIs of the ResourceManager and the NodeManager.
//
// It decides nothing, but it holds the only calls that resize a node or have YARN
// kill something, and refuses harmful ones that YARN would accept. Clients
// are safe for concurrent use. docs/reference/yarn.md lists the facts about YARN that it relies on.
package yarn
