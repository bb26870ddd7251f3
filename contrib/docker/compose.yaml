# In this folder:
#   echo "FORWARDER_TOKEN=$(openssl rand -hex 32)" > .env
#   docker compose up --build --detach
#   docker compose exec forwarder forwarder status
name: forwarder

services:
  forwarder:
    build:
      context: ../..
      dockerfile: contrib/docker/Dockerfile
    restart: unless-stopped
    env_file: .env # Every variable that config/forwarder.yaml refers to.
    ports: # Plain HTTP, so on loopback only. Put ../proxy/nginx.conf in front of 4318.
      - 127.0.0.1:4318:4318
      - 127.0.0.1:4319:4319
    volumes:
      - ./config:/etc/forwarder:ro # The folder: a mounted file would not follow an editor's save.
      - store:/var/lib/forwarder
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4318/readyz')"]
      start_period: 30s
      timeout: 5s

volumes:
  store:
