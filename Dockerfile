FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/shapegram && /opt/shapegram/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/shapegram /opt/shapegram
RUN useradd --create-home --uid 10001 shapegram && install -d -o shapegram -m 700 /data
USER shapegram
WORKDIR /home/shapegram
ENV PATH=/opt/shapegram/bin:$PATH SHAPEGRAM_DATA_DIR=/data

# On a processor unlike the builder's, the first start compiles the kernels again.
RUN python -c "from shapegram.models.warm_up import warm_up; warm_up()"

EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz', timeout=4)"]
CMD ["shapegram", "serve", "--host", "0.0.0.0"]
