FROM python:3.12-slim

# "ability,ai" adds PyTorch, for training image models.
ARG EXTRAS=ability

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1

# The pins come first, so that a change to the code reuses this layer.
COPY requirements.txt /src/
RUN pip install --requirement /src/requirements.txt

COPY . /src/
RUN pip install --constraint /src/requirements.txt --constraint /src/constraints.txt "/src[s3,${EXTRAS}]" \
    && rm -r /src \
    && useradd --create-home --uid 10001 dermconsensus \
    && install --directory --owner dermconsensus --group dermconsensus --mode 700 /data /home/dermconsensus/.cache

ENV DERMCONSENSUS_PROFILE=production DERMCONSENSUS_HOME=/data GUNICORN_CMD_ARGS=--bind=0.0.0.0:8000 WEB_CONCURRENCY=2
USER 10001
WORKDIR /home/dermconsensus
EXPOSE 8000
CMD ["gunicorn", "consensus_app.wsgi", "--threads=12", "--timeout=120", "--no-control-socket"]
