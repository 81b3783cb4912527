version: 1
state_dir: /var/lib/headroom
temporal: {address: "temporal-frontend:7233"}
redis: {url: "redis://redis:6379/0"}
yarn: {conf_dir: /etc/hadoop/conf}
log: {format: json}
