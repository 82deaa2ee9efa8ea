# The production profile. Copy .env.example to .env and fill it in, then:
#   docker compose up --build --detach --wait
#   docker compose exec web dermconsensus setup_link
name: dermconsensus

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # Rotates, where the default would fill the disk.

x-environment: &environment
  DATABASE_URL: postgres://dermconsensus:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/dermconsensus
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  DERMCONSENSUS_PROFILE: production
  DERMCONSENSUS_HOME: /data
  DERMCONSENSUS_SECRET_KEY: ${DERMCONSENSUS_SECRET_KEY:?set it in .env}
  DERMCONSENSUS_HOSTS: ${DERMCONSENSUS_HOSTS:?set it in .env}
  DERMCONSENSUS_URL: ${DERMCONSENSUS_URL:-}
  DERMCONSENSUS_HTTPS: ${DERMCONSENSUS_HTTPS:-true}
  EMAIL_URL: ${EMAIL_URL:-}

x-app: &app
  <<: *service
  build:
    context: .
    args:
      EXTRAS: ${DERMCONSENSUS_EXTRAS:-ability}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env # Any further setting written there reaches every process.
      required: false
  environment: *environment
  volumes:
    - data:/data
    - cache:/home/dermconsensus/.cache
  # Not Redis: labelling carries on without the broker, and the workers wait for it.
  depends_on:
    migrate:
      condition: service_completed_successfully
  stop_grace_period: 35s

x-health: &health
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 60s

services:
  migrate:
    <<: *app
    command: [dermconsensus, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *app
    command: [gunicorn, consensus_app.wsgi, --threads=12, --timeout=120, --no-control-socket]
    environment:
      <<: *environment
      GUNICORN_CMD_ARGS: --bind=0.0.0.0:8000
      WEB_CONCURRENCY: ${WEB_CONCURRENCY:-2}
    ports:
      - ${DERMCONSENSUS_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - from urllib.request import *; build_opener(ProxyHandler({})).open("http://127.0.0.1:8000/healthz", timeout=10)

  worker-live:
    <<: *app
    command: [dermconsensus, worker, --queue, live]
    cpu_shares: 335 # Raters' requests come first. Niceness counts only within a container; this equals nice 5.
    healthcheck:
      <<: *health
      test: [CMD, dermconsensus, healthcheck, live]

  worker-long:
    <<: *app
    command: [dermconsensus, worker, --queue, long]
    cpu_shares: 335
    healthcheck:
      <<: *health
      test: [CMD, dermconsensus, healthcheck, long]

  scheduler:
    <<: *app
    command: [dermconsensus, scheduler]
    healthcheck:
      <<: *health
      test: [CMD, dermconsensus, healthcheck, scheduler]

  postgres:
    <<: *service
    image: postgres:17
    shm_size: 256m
    # Otherwise its log would quote the values of a statement that fails.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: dermconsensus
      POSTGRES_DB: dermconsensus
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      # Over TCP, because the temporary server of the first start answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=dermconsensus]
      interval: 5s

  redis:
    <<: *service
    image: redis:7.2
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes:
      - redis:/data
    healthcheck:
      <<: *health
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  data: # Images, releases and models, unless they are in S3. `dermconsensus backup` saves them with the database.
  cache: # Downloaded pretrained models.
  postgres:
  redis:
