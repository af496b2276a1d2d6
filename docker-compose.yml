# Goldsmith for a team; see docs/admins/deployment.md. Settings go in a .env file beside this one.
name: goldsmith

# How long a start may take. After an upgrade, it migrates the database first.
x-migrating: &migrating 30m

x-goldsmith: &goldsmith
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - data:/data
  environment:
    GOLDSMITH_DATABASE_URL: postgres://goldsmith@postgres/goldsmith
    # Apart from the URL, where some characters would have to be escaped.
    PGPASSWORD: ${POSTGRES_PASSWORD:?put a password of your own in .env}
    GOLDSMITH_BROKER_URL: redis://redis:6379/0
    # These are passed on if they are set.
    GOLDSMITH_ALLOWED_HOSTS:
    GOLDSMITH_ENCODER:
    GOLDSMITH_HSTS_SECONDS:
    GOLDSMITH_OIDC_CLIENT_ID:
    GOLDSMITH_OIDC_CLIENT_SECRET:
    GOLDSMITH_OIDC_DOMAINS:
    GOLDSMITH_OIDC_GROUPS:
    GOLDSMITH_OIDC_GROUPS_CLAIM:
    GOLDSMITH_OIDC_ISSUER:
    GOLDSMITH_OIDC_NAME:
    GOLDSMITH_OIDC_SCOPES:
    GOLDSMITH_PASSWORDS:
    GOLDSMITH_PROXIES:
    GOLDSMITH_SECRET_KEY:
    GOLDSMITH_STORAGE_URL:
    GOLDSMITH_TIME_ZONE:
    GOLDSMITH_URL:
    AWS_ACCESS_KEY_ID:
    AWS_DEFAULT_REGION:
    AWS_ENDPOINT_URL:
    AWS_SECRET_ACCESS_KEY:
    HF_ENDPOINT:
    HF_HUB_OFFLINE:
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *goldsmith
    command: >-
      goldsmith serve --host 0.0.0.0 --no-worker --processes ${WEB_PROCESSES:-2}
      --published-at ${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8000}
    ports:
      - ${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -Ic
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open("http://127.0.0.1:8000/healthz", timeout=5)
      interval: 10s
      timeout: 10s
      start_period: *migrating

  worker:
    <<: *goldsmith
    command: goldsmith worker
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      test: [CMD, goldsmith, worker, --check]
      interval: 30s
      timeout: 30s
      start_period: *migrating

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: goldsmith
      POSTGRES_DB: goldsmith
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password of your own in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, as the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, goldsmith]
      interval: 5s
      timeout: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    # It keeps nothing: jobs are rows in the database, and a lost message is sent again.
    command: [redis-server, --save, ""]
    tmpfs: /data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      timeout: 5s

volumes:
  data:
  postgres:
