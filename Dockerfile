# docker build --build-arg VERSION="$(git describe --tags --match 'v[0-9]*' --always --dirty)" --tag odhsim .

# The compiler runs on this machine's own processor even for another's image, since emulating it would take hours.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
# The modules have a layer of their own, so that a change of the source does not download them again.
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
# The build has no .git, so it cannot find its own version. Without this one, odhsim calls itself "(devel)".
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w -X main.stampedVersion=$VERSION" -o /odhsim ./cmd/odhsim

# odhsim needs sh, env, mv and rm, to start its programs and to clean up after it is killed.
FROM busybox:1.37
COPY --from=build /odhsim /usr/local/bin/odhsim
USER 65532
# This is the one folder that any user can write to, which matters where the cluster picks the user.
ENV HOME=/tmp
WORKDIR /tmp
ENTRYPOINT ["odhsim"]
