FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 CUTLINE_DATA_DIR=/data

# For the lettering of a heat map's PNG.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /src/
RUN pip install --no-cache-dir --requirement /src/requirements.txt

COPY . /src
# The project is a folder here, so there is no version to pin.
# hadolint ignore=DL3013
RUN pip install --no-cache-dir --no-deps /src \
    && useradd --create-home --uid 10001 cutline \
    && install --directory --owner cutline --mode 700 /data

USER 10001
WORKDIR /home/cutline
VOLUME /data
EXPOSE 8501

HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8501/_stcore/health', timeout=4)"]

CMD ["cutline", "--host", "0.0.0.0", "--port", "8501", "--no-browser"]
