# From the top of the checkout:
#   docker build -f contrib/docker/Dockerfile -t forwarder .

FROM python:3.11-slim AS build
WORKDIR /src
COPY pyproject.toml README.md ./
COPY forwarder forwarder
COPY rules rules
RUN python -m venv /opt/forwarder && /opt/forwarder/bin/pip install --no-cache-dir '.[postgres]'

FROM python:3.11-slim
RUN groupadd --gid 10001 forwarder \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/forwarder --shell /usr/sbin/nologin forwarder \
    && install -d -o forwarder -g forwarder -m 0700 /var/lib/forwarder
COPY --from=build /opt/forwarder /opt/forwarder
COPY contrib/docker/config/forwarder.yaml /etc/forwarder/
ENV PATH=/opt/forwarder/bin:$PATH FORWARDER_CONFIG=/etc/forwarder/forwarder.yaml
USER 10001:10001
WORKDIR /var/lib/forwarder
VOLUME /var/lib/forwarder
EXPOSE 4318 4319
ENTRYPOINT ["forwarder"]
CMD ["serve"]
