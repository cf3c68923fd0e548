FROM golang AS builder
WORKDIR /workspace
COPY . .
RUN go build -o manager .

FROM scratch
COPY --from=builder /workspace/manager .
COPY --from=builder /workspace/opt/manifests /opt/manifests
ENTRYPOINT ["/manager"]
