# The daemon, or a worker. See docs/deploy.md.
FROM node:22-bookworm AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack && npm install -g --prefix /opt/foreman ./foremand-*.tgz
# For --temporal: --build-arg TEMPORAL=1
ARG TEMPORAL=
RUN [ -z "$TEMPORAL" ] || npm install -g --prefix /opt/foreman @temporalio/client@1 @temporalio/envconfig@1 @temporalio/worker@1

FROM node:22-bookworm-slim
# tini reaps the processes that agents and tests leave behind.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client procps tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data
COPY --from=build /opt/foreman /opt/foreman
ENV PATH=/opt/foreman/bin:$PATH FOREMAN_HOME=/data/foreman
USER node
WORKDIR /data
VOLUME /data
EXPOSE 9000
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:9000/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "foremand"]
CMD ["--listen", "0.0.0.0:9000", "--service"]
