# The monitor decides which alerts on models and feeds are sent, and serves them as flare_alert.
# Its own notifications come from the same list. Tests: rules.test.yml.
groups:
  - name: flare-monitor
    rules:
      # The alerts of the replica with the newest snapshot. While no replica answers, or history is
      # arriving, the last ones stand, so that no alert starts or ends. Users' own models are mostly
      # exempt from the second hold.
      - record: flare:held
        expr: |
          max by (alert, model, event, lead, scope, owner, pulled, feed, kind, explanation) (
            (
              flare_alert unless on () flare_alerts_held == 1
              or flare_alert and on (instance, model) flare_model_alerts_live
            )
            and on (instance) topk(1, flare_snapshot_timestamp_seconds)
          )
          or
          flare:held
          unless on () (flare_snapshot_timestamp_seconds unless on () flare_alerts_held == 1)
          unless on (model) flare_model_alerts_live

      # A verdict already rests on weeks of data, so these four have no `for`. The sentence changes
      # daily, and as a label it would make a new alert every day, so each rule looks it up.
      - alert: FlareModelDrifting
        expr: max without (alert, explanation) (flare:held{alert="FlareModelDrifting"})
        labels: &critical
          severity: critical
        annotations:
          summary: '{{ $labels.model }} {{ $labels.event }} (day {{ $labels.lead }}{{ if eq $labels.scope "region" }}, regions{{ end }}) is drifting'
          description: >-
            {{ range printf "flare:held{alert='FlareModelDrifting',model=%q,event=%q,lead=%q,scope=%q}"
            $labels.model $labels.event $labels.lead $labels.scope | query }}{{ .Labels.explanation }}{{ end }}
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaremodeldrifting"
          page_url: &series_page "{{ $externalLabels.monitor_url }}/series?model={{ urlquery $labels.model }}&event={{ urlquery $labels.event }}&lead={{ $labels.lead }}&scope={{ $labels.scope }}"
          dashboard_url: &series_dashboard "{{ $externalLabels.grafana_url }}/d/flare-model?var-model={{ urlquery $labels.model }}&var-event={{ urlquery $labels.event }}&var-lead={{ $labels.lead }}&var-scope={{ $labels.scope }}"

      - alert: FlareModelUnreliable
        expr: max without (alert, explanation) (flare:held{alert="FlareModelUnreliable"})
        labels: &warning
          severity: warning
        annotations:
          summary: '{{ $labels.model }} {{ $labels.event }} (day {{ $labels.lead }}{{ if eq $labels.scope "region" }}, regions{{ end }}) is unreliable'
          description: >-
            {{ range printf "flare:held{alert='FlareModelUnreliable',model=%q,event=%q,lead=%q,scope=%q}"
            $labels.model $labels.event $labels.lead $labels.scope | query }}{{ .Labels.explanation }}{{ end }}
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaremodelunreliable"
          page_url: *series_page
          dashboard_url: *series_dashboard

      - alert: FlareModelStuck
        expr: max without (alert, explanation) (flare:held{alert="FlareModelStuck"})
        labels: *warning
        annotations:
          summary: '{{ $labels.model }} {{ $labels.event }} (day {{ $labels.lead }}{{ if eq $labels.scope "region" }}, regions{{ end }}) is stuck on one value'
          description: >-
            {{ range printf "flare:held{alert='FlareModelStuck',model=%q,event=%q,lead=%q,scope=%q}"
            $labels.model $labels.event $labels.lead $labels.scope | query }}{{ .Labels.explanation }}{{ end }}
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaremodelstuck"
          page_url: *series_page
          dashboard_url: *series_dashboard

      # It claims a change, and not yet a fault.
      - alert: FlareModelShifted
        expr: max without (alert, explanation) (flare:held{alert="FlareModelShifted"})
        labels:
          severity: info
        annotations:
          summary: '{{ $labels.model }} {{ $labels.event }} (day {{ $labels.lead }}{{ if eq $labels.scope "region" }}, regions{{ end }}) has shifted'
          description: >-
            {{ range printf "flare:held{alert='FlareModelShifted',model=%q,event=%q,lead=%q,scope=%q}"
            $labels.model $labels.event $labels.lead $labels.scope | query }}{{ .Labels.explanation }}{{ end }}
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaremodelshifted"
          page_url: *series_page
          dashboard_url: *series_dashboard

      # Each `for` from here on repeats WAITS in monitor/notifications/alerts.py, which says why.
      # This one fires for a model that has stopped, and for each regular series that has.
      - alert: FlareModelStale
        expr: max without (alert, explanation) (flare:held{alert="FlareModelStale"})
        for: 1h
        labels: *warning
        annotations:
          summary: '{{ $labels.model }}{{ if $labels.event }} {{ $labels.event }} (day {{ $labels.lead }}){{ end }} has stopped forecasting'
          description: >-
            {{ range printf "flare:held{alert='FlareModelStale',model=%q,event=%q,lead=%q,scope=%q}"
            $labels.model $labels.event $labels.lead $labels.scope | query }}{{ .Labels.explanation }}{{ end }}
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaremodelstale"
          page_url: &fleet_page "{{ $externalLabels.monitor_url }}/"
          dashboard_url: &pipeline_dashboard "{{ $externalLabels.grafana_url }}/d/flare-pipeline"

      - alert: FlareFeedStale
        expr: max without (alert, explanation) (flare:held{alert="FlareFeedStale"})
        for: 30m
        labels: *warning
        annotations:
          summary: The feed {{ $labels.feed }} is stale
          description: >-
            {{ range printf "flare:held{alert='FlareFeedStale',feed=%q}"
            $labels.feed | query }}{{ .Labels.explanation }}{{ end }}
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flarefeedstale"
          page_url: *fleet_page
          dashboard_url: *pipeline_dashboard

      - alert: FlareObservationsStopped
        expr: max without (alert, explanation) (flare:held{alert="FlareObservationsStopped"})
        for: 30m
        labels: *critical
        annotations:
          summary: No flare observations are arriving
          description: >-
            {{ range query "flare:held{alert='FlareObservationsStopped'}" }}{{ .Labels.explanation }}{{ end }}
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flareobservationsstopped"
          page_url: *fleet_page
          dashboard_url: *pipeline_dashboard

      # The rest watch the monitor from outside and across its replicas, since it may be the fault.
      - alert: FlareMonitorDown
        expr: absent(up{job="flare-monitor"} == 1)
        for: 5m
        labels: *critical
        annotations:
          summary: flare-monitor is down
          description: No replica has answered Prometheus for 5 minutes. Alerts on models stay as they last were.
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaremonitordown"
          dashboard_url: *pipeline_dashboard

      # In the three below, max_over_time bridges a restart or a missed scrape.
      - alert: FlareDatabaseAway
        expr: time() - max(max_over_time(flare_snapshot_timestamp_seconds[10m])) > 600
        for: 5m
        labels: *critical
        annotations:
          summary: flare-monitor cannot read its database
          description: No replica has read the database for 15 minutes. The figures served are old, and nothing new is stored.
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaredatabaseaway"
          page_url: *fleet_page
          dashboard_url: *pipeline_dashboard

      # No success within three intervals, which includes none since the start.
      - alert: FlareCycleFailing
        expr: |
          max(max_over_time(flare_cycle_interval_seconds[10m]))
          unless (
            time() - max(max_over_time(flare_cycle_last_success_timestamp_seconds[10m]))
            < 3 * max(max_over_time(flare_cycle_interval_seconds[10m]))
          )
          unless max(flare_backfill_pieces)
        for: 30m
        labels: *critical
        annotations:
          summary: flare-monitor's cycle is failing
          description: The monitor answers, but its cycles are not completing, so nothing new is scored.
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flarecyclefailing"
          page_url: *fleet_page
          dashboard_url: *pipeline_dashboard

      - alert: FlareBackfillStuck
        expr: max(max_over_time(flare_backfill_pieces[5m]))
        for: 6h
        labels: *warning
        annotations:
          summary: A backfill has run for 6 hours
          description: Until it ends, no alert on a public model or a feed starts or clears.
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flarebackfillstuck"
          page_url: *fleet_page
          dashboard_url: *pipeline_dashboard
