# Saccade for JetPack 6. This file has not been built or run on a Jetson: see docs/deploying.md.
#
#   docker build -f deploy/Dockerfile -t saccade .
#   docker run --runtime nvidia --device /dev/video0 --group-add video \
#       --user "$(id -u saccade):$(id -g saccade)" \
#       -v /run/saccade:/run/saccade -v /etc/saccade:/etc/saccade:ro \
#       saccade run /etc/saccade/front.yaml
#
# Readers, on the host or in other containers, need only /run/saccade and its group.
ARG BASE=nvcr.io/nvidia/l4t-jetpack:r36.4.0

FROM ${BASE} AS build
COPY . /src
WORKDIR /src
RUN tools/install-packages build && make package

FROM ${BASE}
COPY --from=build /src/build/saccade_*.deb /tmp/
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y /tmp/saccade_*.deb && \
    rm -rf /tmp/*.deb /var/lib/apt/lists/*
ENV SACCADE_RUNTIME_DIR=/run/saccade
VOLUME /run/saccade
ENTRYPOINT ["saccade"]
CMD ["run", "/usr/share/saccade/config/demo.yaml"]
