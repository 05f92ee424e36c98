FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY app app
COPY models models
COPY migrations migrations
RUN python -m venv /opt/fitwright \
 && /opt/fitwright/bin/pip install --no-cache-dir --constraint constraints.txt ".[postgres,dask]"

FROM python:3.12-slim
COPY --from=build /opt/fitwright /opt/fitwright
RUN useradd --uid 10001 --create-home fitwright && install -d -o fitwright -m 700 /data
USER 10001
WORKDIR /home/fitwright
ENV PATH=/opt/fitwright/bin:$PATH FITWRIGHT_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); assert c.getresponse().status == 200"]
CMD ["fitwright", "serve", "--host", "0.0.0.0"]
