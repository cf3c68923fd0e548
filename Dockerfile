FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /odhsim ./cmd/odhsim

# odhsim needs sh, to clean up after it is killed.
FROM busybox
COPY --from=build /odhsim /usr/local/bin/odhsim
USER 65532
WORKDIR /tmp
ENTRYPOINT ["odhsim"]
