route:
  # NOBODY IS TOLD until you change this to mail, slack or webhook, and fill that one in below.
  # Until then, alerts show only on Alertmanager's own page.
  receiver: nobody
  # One notification for all of a model's series, and one for the feeds and the monitor itself.
  group_by: [model]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: ['model != ""']
      # A model takes weeks to mend. Keep this under Alertmanager's --data.retention of 120h.
      repeat_interval: 96h
      # To send a model's alerts to the `owner` that the monitor's settings give it:
      # routes:
      #   - matchers: ['owner = "model-team"']
      #     receiver: slack

# The monitor's own notifications hide the same alerts: see `hides` in monitor/notifications/alerts.py.
inhibit_rules:
  # Drifting is the worse kind of unreliable.
  - source_matchers: ['alertname = "FlareModelDrifting"']
    target_matchers: ['alertname = "FlareModelUnreliable"']
    equal: [model, event, lead, scope]
  # A shift is an early warning, which adds nothing once the outcomes have shown a fault.
  - source_matchers: ['alertname =~ "FlareModelDrifting|FlareModelUnreliable"']
    target_matchers: ['alertname = "FlareModelShifted"']
    equal: [model, event, lead, scope]
  # A model that has stopped altogether speaks for each of its series. Staleness hides nothing else.
  - source_matchers: ['alertname = "FlareModelStale"', 'event = ""']
    target_matchers: ['alertname = "FlareModelStale"', 'event != ""']
    equal: [model]
  # The next two spare a model that has an owner, who may not be sent the cause.
  # When no feed of flares gets through, the network may have silenced the public models too.
  - source_matchers: ['alertname = "FlareObservationsStopped"']
    target_matchers: ['alertname = "FlareModelStale"', 'pulled = "yes"', 'owner = ""']
  # A monitor that stores nothing sees everything as stale.
  - source_matchers: ['alertname =~ "FlareMonitorDown|FlareDatabaseAway|FlareCycleFailing"']
    target_matchers:
      - 'alertname =~ "FlareModelStale|FlareFeedStale|FlareObservationsStopped"'
      - 'owner = ""'
  - source_matchers: ['alertname =~ "FlareMonitorDown|FlareDatabaseAway"']
    target_matchers: ['alertname = "FlareCycleFailing"']

templates:
  - notifications.tmpl

receivers:
  - name: nobody

  - name: mail
    email_configs:
      - to: forecasters@example.org
        from: flare-monitor@example.org
        smarthost: smtp.example.org:587
        auth_username: flare-monitor
        auth_password_file: /run/secrets/smtp_password
        send_resolved: true
        headers:
          Subject: '{{ template "flare.subject" . }}'
        text: '{{ template "flare.text" . }}'
        html: '{{ template "flare.html" . }}'

  - name: slack
    slack_configs:
      - api_url_file: /run/secrets/slack_url
        send_resolved: true
        title: '{{ template "flare.slack.title" . }}'
        fallback: '{{ template "flare.slack.title" . }}'
        text: '{{ template "flare.slack.text" . }}'

  - name: webhook
    webhook_configs:
      - url: https://alerts.example.org/flare-monitor
        send_resolved: true
