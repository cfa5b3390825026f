global:
  scrape_interval: 1m
  scrape_timeout: 50s
  evaluation_interval: 1m
  # The links in every alert start with these: the addresses at which people reach the two.
  external_labels:
    monitor_url: http://127.0.0.1:11859
    grafana_url: http://127.0.0.1:3000

# The default of 15 days would delete loaded history. This section needs Prometheus 3.11 or later.
# With an older one, remove it and pass --storage.tsdb.retention.time=60y.
storage:
  tsdb:
    retention:
      time: 60y

rule_files:
  - rules.yml

scrape_configs:
  # FlareMonitorDown looks for this job's name. List every replica.
  - job_name: flare-monitor
    static_configs:
      - targets: [monitor:11859]

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]
  # A change of address must not make every alert a new one.
  alert_relabel_configs:
    - action: labeldrop
      regex: monitor_url|grafana_url
