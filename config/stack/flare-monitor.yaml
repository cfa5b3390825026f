# The monitor's settings in the Compose stack. ../flare-monitor.example.yaml lists all of them.
# After a change: docker compose restart monitor

# Your own models notify. A model that was found in a public feed does so only once it is named here.
models:
  # swpc:
  #   owner: forecast-office
