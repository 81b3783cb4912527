# From the project's root: docker build --file deploy/Dockerfile --tag headroom .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /headroom .

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /headroom /usr/bin/headroom
ENV PATH=/usr/bin
# A sidecar must run as its NodeManager's user instead.
USER 65532:65532
ENTRYPOINT ["headroom"]
