# Every setting, at its default. Use a copy with --config FILE. See docs/settings.md.

# database: postgresql://monitor@localhost/monitor
# api_token: better set as FLARE_MONITOR_API_TOKEN
allowed_hosts: []  # other names for the service, such as a proxy's: [flares.example.org]

# Who is sent alerts, by Apprise URLs. See docs/notifications.md.
notifications:
  # - url: mailtos://USER:PASSWORD@example.org?smtp=smtp.example.org&to=desk@example.org
  #   reports: monthly
  # - url: https://hooks.slack.com/services/T000/B000/TOKEN
  #   owners: [modellers]
# public_url: https://flares.example.org  # for the links in messages
# heartbeat_url: https://watchdog.example.org/ping/KEY

# How forecasts are scored. A change here rebuilds the figures from the stored records.
windows: []  # in days, beside 30, 90, 365 and all time
tolerance: 1.5
sensitivity: normal  # or low, or high
grace_hours: 1
flare_time: start  # or peak
flare_sources: [swpc_edited_events, swpc_event_reports, swpc_dsd, table, donki, goes_flares]
exclude:
  # - {start: 2024-07-14, end: 2024-07-15}

confidence: 0.99
stale_after_days: 5

models:
  # swpc:
  #   owner: forecast-desk
  #   cumulative: true
  # ours:
  #   owner: modellers
  #   sensitivity: high

feeds:
  interval_seconds: 900
  timeout_seconds: 30
  retry_seconds: 1
  pause_seconds: 0.25
  backfill_days: 730
  enabled:
    # donki: true
  base_urls:
    # swpc: http://mirror.internal/swpc
  # folder: /srv/forecasts
  folder_options:
    # unit: percent
    # date_order: dmy
  urls:
    # ours: https://models.internal/latest.csv
  url_options:
    # ours: {model: ours, event: M1+, columns: {probability: p_M}}
