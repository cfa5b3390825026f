# Laid over docker-compose.yml by `make up-demo`. Its own name gives it its own volumes, so that
# simulated history never mixes with real.
name: flare-monitor-demo

services:
  monitor:
    command: [demo, --host, 0.0.0.0]
