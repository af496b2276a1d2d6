FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# WordNet is for sense inventories.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wordnet-base \
    && rm -rf /var/lib/apt/lists/*

# PyPI's torch would bring several gigabytes of CUDA.
COPY requirements.txt /src/
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu \
    --constraint /src/requirements.txt torch

COPY . /src
RUN pip install --constraint /src/requirements.txt "/src[neural,s3]" && rm -rf /src

# A new volume takes its owner from this folder.
RUN useradd --uid 10001 --create-home goldsmith \
    && install --directory --owner goldsmith --group goldsmith --mode 700 /data
USER 10001
WORKDIR /data
VOLUME /data
ENV GOLDSMITH_DATA_DIR=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1

EXPOSE 8000
CMD ["goldsmith", "serve", "--host", "0.0.0.0"]
