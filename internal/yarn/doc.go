// Package yarn talks to stock Hadoop YARN: it reads Hadoop's configuration files
// and calls the REST APIs of the ResourceManager and the NodeManager.
//
// It decides nothing, but it holds the only calls that resize a node or have YARN
// kill something, and refuses those that YARN would accept and then regret. Clients
// are safe for concurrent use. docs/reference/yarn.md lists the facts about YARN that it relies on.
package yarn
