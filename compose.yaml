# Two replicas behind nginx, sharing PostgreSQL. See docs/reference/deploy.md.
name: cutline

x-replica: &replica
  build: .
  restart: unless-stopped
  env_file:
    - path: deploy/cutline.env
      required: false
  environment:
    CUTLINE_DATABASE_URL: postgresql://cutline:${POSTGRES_PASSWORD:?see docs/reference/deploy.md}@database/cutline
    # Alike on every replica, so that each accepts the cookies that another has signed.
    STREAMLIT_SERVER_COOKIE_SECRET: ${COOKIE_SECRET:?see docs/reference/deploy.md}
  volumes:
    - ./deploy/streamlit:/home/cutline/.streamlit:ro
  depends_on:
    database:
      condition: service_healthy

services:
  replica-1: *replica
  replica-2: *replica

  proxy:
    image: nginx:stable-alpine
    restart: unless-stopped
    ports:
      - ${PUBLISH:-127.0.0.1:8080}:8080
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      # nginx looks up their addresses once, at its start.
      replica-1: { condition: service_started, restart: true }
      replica-2: { condition: service_started, restart: true }

  database:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: cutline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/reference/deploy.md}
    volumes:
      - links:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username cutline
      interval: 5s
      retries: 20

volumes:
  links:
