# Needs sayso.toml and .env beside it: see docs/setup.md.
name: sayso

x-hardened: &hardened
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-sayso: &sayso
  <<: *hardened
  build:
    context: .
    args:
      BACKEND: ${SAYSO_BACKEND:-cpu}
  configs:
    - source: settings
      target: /etc/sayso/sayso.toml
  tmpfs: [/tmp]
  stop_grace_period: 90s

x-environment: &environment
  SAYSO_CONFIG: /etc/sayso/sayso.toml
  SAYSO_API_KEY: ${SAYSO_API_KEY:-}
  SAYSO_REDIS_PASSWORD: ${SAYSO_REDIS_PASSWORD:-}

services:
  bot:
    <<: *sayso
    environment:
      <<: *environment
      SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:-}
      SLACK_APP_TOKEN: ${SLACK_APP_TOKEN:-}
      DISCORD_TOKEN: ${DISCORD_TOKEN:-}
    volumes: ["data:/data", "models:/models", "backups:/backups"]
    healthcheck: # Needs monitoring.port = 9464.
      test:
        - CMD
        - python
        - -c
        - import httpx; httpx.get("http://127.0.0.1:9464/health", trust_env=False).raise_for_status()
      interval: 30s
      timeout: 10s
      start_period: 2m

  # It gets neither the team's data nor the platforms' tokens.
  worker:
    <<: *sayso
    profiles: [workers]
    command: [worker]
    environment: *environment
    volumes: ["models:/models"]
    depends_on: [redis]

  # Jobs hold message text, so Redis writes nothing to disk. Losing it loses nothing.
  redis:
    <<: *hardened
    profiles: [workers]
    image: redis:7.2-alpine
    user: redis
    environment:
      SAYSO_REDIS_PASSWORD: ${SAYSO_REDIS_PASSWORD:-}
    command:
      - sh
      - -c
      - exec redis-server --save "" --appendonly no --requirepass "$${SAYSO_REDIS_PASSWORD:?set it in .env}"

configs:
  settings:
    file: ./sayso.toml

volumes:
  data:
  models:
  backups:
