# The monitor decides what is drifting, unreliable or stale, and who is told; its settings hold
# those limits. The few that belong to Prometheus are commented here. Tests: rules.test.yml.
groups:
  - name: flare-monitor
    rules:
      # What the alerts read: the metrics of the replica with the newest snapshot, by `metric`.
      # While no replica answers, or a backfill is passing through the past, the last values
      # stand, so that no alert starts or ends. It is one rule so that all of it is one moment's.
      - record: flare:held
        expr: |
          max by (metric, model, event, lead, scope, owner, explanation, feed, kind) (
            label_replace(
              {__name__=~"flare_drifting|flare_unreliable|flare_alert_info|flare_repeated_forecasts|flare_notify|flare_model_stale|flare_model_notify|flare_feed_stale|flare_feed_last_success_timestamp_seconds|flare_snapshot_timestamp_seconds"},
              "metric", "$1", "__name__", "(.+)"
            )
            and on (instance) topk(1, flare_snapshot_timestamp_seconds)
            unless on () flare_backfill_pieces
          )
          or
          flare:held unless on () (flare_snapshot_timestamp_seconds unless on () flare_backfill_pieces)

      # A verdict already rests on weeks of data, so these three have no `for`.
      - alert: FlareModelDrifting
        expr: |
          max without (metric) (flare:held{metric="flare_drifting"} == 1)
          * on (model, event, lead, scope) group_left (owner)
          (flare:held{metric="flare_notify"} == 1)
        labels: &critical
          severity: critical
        annotations:
          summary: '{{ $labels.model }} {{ $labels.event }} (day {{ $labels.lead }}{{ if eq $labels.scope "region" }}, regions{{ end }}) is drifting'
          # The sentence changes daily. As a label it would make a new alert every day.
          description: &explanation >-
            {{ range printf "flare:held{metric='flare_alert_info',model=%q,event=%q,lead=%q,scope=%q}"
            $labels.model $labels.event $labels.lead $labels.scope | query }}{{ .Labels.explanation }}{{ end }}
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaremodeldrifting"
          page_url: &series_page "{{ $externalLabels.monitor_url }}/series?model={{ urlquery $labels.model }}&event={{ urlquery $labels.event }}&lead={{ $labels.lead }}&scope={{ $labels.scope }}"
          dashboard_url: &series_dashboard "{{ $externalLabels.grafana_url }}/d/flare-model?var-model={{ urlquery $labels.model }}&var-event={{ urlquery $labels.event }}&var-lead={{ $labels.lead }}&var-scope={{ $labels.scope }}"

      - alert: FlareModelUnreliable
        expr: |
          max without (metric) (flare:held{metric="flare_unreliable"} == 1)
          * on (model, event, lead, scope) group_left (owner)
          (flare:held{metric="flare_notify"} == 1)
        labels: &warning
          severity: warning
        annotations:
          summary: '{{ $labels.model }} {{ $labels.event }} (day {{ $labels.lead }}{{ if eq $labels.scope "region" }}, regions{{ end }}) is unreliable'
          description: *explanation
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaremodelunreliable"
          page_url: *series_page
          dashboard_url: *series_dashboard

      # 21 scored days is half as long again as SWPC's longest run on one value above 5%.
      - alert: FlareModelStuck
        expr: |
          max without (metric) (flare:held{metric="flare_repeated_forecasts"} >= 21)
          * on (model, event, lead, scope) group_left (owner)
          (flare:held{metric="flare_notify"} == 1)
        labels: *warning
        annotations:
          summary: '{{ $labels.model }} {{ $labels.event }} (day {{ $labels.lead }}{{ if eq $labels.scope "region" }}, regions{{ end }}) is stuck on one value'
          description: It has given the same probability on {{ $value }} scored days in a row. Its input may have frozen.
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaremodelstuck"
          page_url: *series_page
          dashboard_url: *series_dashboard

      # After an outage everything is stale until the first cycle ends. The models wait longer than
      # the feeds and the cycle, so that a cause fires before what it inhibits.
      - alert: FlareModelStale
        expr: |
          max without (metric) (flare:held{metric="flare_model_stale"} == 1)
          * on (model) group_left (owner)
          (flare:held{metric="flare_model_notify"} == 1)
        for: 1h
        labels: *warning
        annotations:
          summary: "{{ $labels.model }} has stopped forecasting"
          description: No timely forecast from {{ $labels.model }} has arrived within its limit, so its verdicts are ageing.
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flaremodelstale"
          page_url: &fleet_page "{{ $externalLabels.monitor_url }}/"
          dashboard_url: &pipeline_dashboard "{{ $externalLabels.grafana_url }}/d/flare-pipeline"

      - alert: FlareFeedStale
        expr: max by (feed, kind) (flare:held{metric="flare_feed_stale"}) == 1
        for: 30m
        labels: *warning
        annotations:
          summary: The feed {{ $labels.feed }} is stale
          description: The newest record of {{ $labels.feed }}, a feed of {{ $labels.kind }}, is older than it should be.
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flarefeedstale"
          page_url: *fleet_page
          dashboard_url: *pipeline_dashboard

      # One dead feed of flares is covered by the others; this is the last of them going. A day
      # without a successful pull counts, or none ever, so that it fires well before models go stale.
      - alert: FlareObservationsStopped
        expr: |
          count(flare:held{metric="flare_feed_stale",kind="flares"})
          unless count(
            flare:held{metric="flare_feed_stale",kind="flares"} == 0
            and on (feed)
            flare:held{metric="flare_feed_last_success_timestamp_seconds"}
            >= scalar(flare:held{metric="flare_snapshot_timestamp_seconds"}) - 86400
          )
        for: 30m
        labels: *critical
        annotations:
          summary: No flare observations are arriving
          description: Every regular feed of flares is stale, has failed for a day or has never answered, so new forecasts wait unscored.
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flareobservationsstopped"
          page_url: *fleet_page
          dashboard_url: *pipeline_dashboard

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
          description: Until it ends, no alert on a model or a feed starts or clears.
          runbook_url: "{{ $externalURL }}/user/runbooks.html#flarebackfillstuck"
          page_url: *fleet_page
          dashboard_url: *pipeline_dashboard
