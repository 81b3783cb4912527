# Temporal's dynamic config for 5,000 nodes. docs/reference/temporal.md says where it goes.
# `go run ./temporal-dev` and `make bench B=fleet` run on this very file.

# Each agent keeps one poll open. The default of 1,200 for each frontend refuses the rest.
# Leave room for all nodes on one frontend, and for the polls of agents that have just restarted.
frontend.namespaceCount:
  - value: 12000

# Requests a second, for each instance. A fleet needs a few hundred, but a restart of the
# server or an emergency stop brings every agent at once.
frontend.rps:
  - value: 12000
frontend.namespaceRPS:
  - value: 12000
matching.rps:
  - value: 12000
matching.persistenceMaxQPS:
  - value: 12000

# A node's queue has one poller, which would find a task in one of four partitions only by
# forwarding. On a server that others use too, add `constraints: {namespace: NAME}` to both.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1

# What each queue does while it is idle, of which there are two for each node. Headroom's queues
# have no backlog, priorities or versions. On a shared server, constrain these too.
matching.updateAckInterval:
  - value: 10m
matching.ephemeralDataUpdateInterval:
  - value: 0s
matching.backlogMetricsEmitInterval:
  - value: 0s
