FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN scripts/build-image-root.sh /out

FROM scratch
COPY --from=build /out /
ENV PATH=/usr/local/bin
USER 65532:65532
CMD ["bootcheck", "--help"]
