apiVersion: 1
providers:
  - name: flare-monitor
    folder: Flare monitor
    type: file
    options:
      path: /etc/grafana/dashboards
