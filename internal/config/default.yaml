# Headroom's config. Every key is optional, and the values here are the defaults.
# Keys that are commented out are detected, or off. SIGHUP reloads policy, bounds,
# node.class, log.level and the worker's pace; the rest needs a restart.
version: 1

# Agents, workers and commands of one YARN cluster must agree on its name.
cluster: default

# Checkpoint and audit logs. For a user who cannot write this directory,
# ~/.local/state/headroom.
# state_dir: /var/lib/headroom

# TEMPORAL_* variables and profiles take precedence. Any key after namespace turns TLS on.
temporal:
  # address: localhost:7233
  # namespace: default
  # ca_file: /etc/headroom/ca.pem     # the system's authorities
  # server_name: temporal.example.com # the host of the address
  # cert_file: /etc/headroom/client.pem
  # key_file: /etc/headroom/client.key
  # api_key_file: /etc/headroom/temporal-api-key

# Without Redis all still works, but workers must probe agents to find dead ones.
# HEADROOM_REDIS_URL takes precedence over url.
redis:
  # url: redis://localhost:6379/0     # with TLS and a user: rediss://headroom@redis-1:6379/0
  # password_file: /etc/headroom/redis-password
  # ca_file: /etc/headroom/ca.pem     # also server_name, cert_file and key_file, as for Temporal
  # sentinel:                         # they name the server, in place of the URL's host
  #   master: headroom
  #   addresses: ["sentinel-1:26379", "sentinel-2:26379", "sentinel-3:26379"]
  #   user: headroom
  #   password_file: /etc/headroom/sentinel-password

# Addresses and directories are read from conf_dir.
yarn:
  # conf_dir: /etc/hadoop/conf        # YARN_CONF_DIR, or else HADOOP_CONF_DIR
  # resourcemanagers: ["http://rm-1:8088", "http://rm-2:8088"]
  # nodemanager: http://127.0.0.1:8042
  # local_dirs: [/data/1/yarn, /data/2/yarn]
  user: yarn                          # under simple authentication
  # ca_file: /etc/headroom/ca.pem     # for HTTPS; the system's authorities
  kerberos:                           # for daemons that ask for it
    # keytab: /etc/headroom/headroom.keytab   # the tickets that kinit got
    # principal: headroom/_HOST@EXAMPLE.COM   # the keytab's first
    # config: /etc/krb5.conf          # KRB5_CONFIG, or else this
    # nodemanagers: ["dn-*.example.com"]      # other nodes that workers and commands may log in to

node:
  # name: dn-17                       # the hostname; HEADROOM_NODE_NAME takes precedence
  # class: large                      # the first class of the policy that matches
  # cgroup: /yarn.slice               # the node is this cgroup, and not the host
  # pid_file: /run/nodemanager.pid    # or: this process and its descendants
  # physical: {memory: 256GiB, vcores: 48}
  # baseline: {memory: 212GiB, vcores: 48}   # the NodeManager's configured size

# This node's own limits. No policy and no order can pass them. They never move the baseline.
bounds:
  # floor: {memory: 8GiB, vcores: 4}  # YARN's maximum allocation, or its minimum while other nodes keep the maximum
  # cap: {memory: 384GiB, vcores: 96}

agent:
  listen: 127.0.0.1:9471              # /metrics, /healthz and /readyz; "" for none
  lease: 3m                           # the node returns to its baseline after this long without the control plane
  resync: 10m                         # a report at about this pace, even if nothing is due
  window: 30s                         # CPU is averaged, and memory's peak taken, over this long

# For an agent in a pod with its NodeManager.
sidecar:
  # socket: /run/headroom/agent.sock  # turns sidecar mode on, and takes the pod's limits
  # uids: [1000]                      # who may call it, besides root and the agent's own user
  # limits_dir: /etc/podinfo          # or a downward API volume, with memory_bytes and cpu_millis
  margin: 5%                          # of the limit is kept free, since one OOM kill can end the whole container

# The agent records its containers' usage for `headroom backtest`.
record:
  # dir: /var/lib/headroom/traces
  max_size: 1GiB                      # of this node's files together; the oldest go first

worker:
  listen: 127.0.0.1:9472              # the dashboard, /metrics and /v1/spark/conf, without a login; "" for none
  sweep_interval: 15s
  probe_timeout: 15s                  # an agent that does not answer in this time is dead
  probes_per_sweep: 1000
  resizes_per_second: 50              # by each worker; shrinking for memory pressure or a taint never waits
  retire_after: 10m                   # a pod whose agent is silent for this long is forgotten

# Where the dashboard's ids link to. Without these they are plain text.
dashboard:
  # workflow_url: http://temporal-ui:8233/namespaces/default/workflows/{id}
  # trace_url: http://jaeger:16686/trace/{id}

# For `headroom spark submit`.
spark:
  # plugin_jar: hdfs:///lib/headroom-spark.jar   # a path or a URI; headroom-spark.jar beside the executable
  lease: 3h                           # a run whose submitter is silent for this long is closed
  rerun_wait: 1m                      # for the earlier application to end, and again for permission to rerun

audit:
  max_size: 64MiB                     # of one file
  max_files: 8                        # rotated files to keep

log:
  level: info                         # debug, info, warn or error
  format: text                        # or json

# Once `headroom fleet apply` has been run, the fleet's policy replaces this one.
policy:
  mode: shadow                        # decide and record only; active resizes and evicts
  sizing: threshold                   # or forecast, which learns each job's memory, and needs Redis
  memory:
    overcommit_threshold: 70%         # grow while usage is under this
    dropoff_threshold: 85%            # shrink while it is over this
    change_ratio: 1                   # times the distance to the threshold
    max_ratio: 1.5                    # times the physical size
    min_change: 2%                    # of the physical size, or an amount: 4GiB
  cpu:
    overcommit_threshold: 80%
    dropoff_threshold: 95%
    change_ratio: 1
    max_ratio: 2
    min_change: 2%                    # or vcores: 2
  forecast:                           # in place of memory's, as far as a node's containers have a profile
    overcommit_threshold: 82.5%
    dropoff_threshold: 90%
    change_ratio: 2.5
  min_interval: 15s                   # memory pressure does not wait for it
  fill_threshold: 90%                 # grow past the baseline only once YARN has handed out this much
  warmup: 2m                          # new containers count as growing towards their request for this long
  eviction:
    threshold: 90%                    # close the node, and evict until it is under dropoff_threshold
    extreme_threshold: 93%            # evict masters and protected work too, if nothing else helps
    critical_threshold: 95%           # the guard kills at once
    signal_budget: 2                  # containers of one application, across the fleet
    grace: 10s                        # from SIGTERM to SIGKILL
    protect:                          # masters always are
      priority: off                   # applications with at least this priority
      # queues: [root.prod, "root.etl-*"]
      # tags: [critical]
  disk:
    threshold: 85%                    # of a local disk's bytes or inodes: kill its largest application
    kills_per_hour: 10                # across the fleet
  taints:
    load_threshold: 4                 # load average for each core
    stall_threshold: 40%              # of the time, all work waits for CPU, memory or I/O
    left_threshold: 20%               # others leave YARN less than this share of its baseline
    sustain: 2m                       # how long one of those three must last
    hold: 5m                          # how long the node must then be well
  fleet:                              # until there is a fleet policy, the workers' own settings count
    max_closed: 10%                   # of the nodes, by automatic taints; at least one
    max_eviction_rate: 5%             # of the running containers in about 10m; above it growth is frozen
    max_oom_rate: 1%                  # the same, for the kernel's OOM kills
  # A class takes the rules above, but for mode and fleet, and changes some.
  # The first that matches applies.
  # classes:
  #   - name: large
  #     hosts: ["dn-large-*"]
  #     at_least: {memory: 480GiB, vcores: 96}
  #     memory: {max_ratio: 2}
