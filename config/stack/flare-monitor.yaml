# The monitor's settings in the Compose stack. ../flare-monitor.example.yaml lists all of them.
# After a change: docker compose restart monitor

# The names that the monitor answers to, besides localhost. Prometheus uses the first. Add a proxy's.
allowed_hosts: [monitor]

# Where the links in the monitor's own messages lead. Change it to the address that people use.
public_url: http://127.0.0.1:11859

# Your own models notify. A model that was found in a public feed does so only once it is named here.
models:
  # swpc:
  #   owner: forecast-office
