FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# WordNet is for sense inventories.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wordnet-base \
    && rm -rf /var/lib/apt/lists/*

# The usual torch would bring several gigabytes of CUDA. uv knows where the CPU build is.
COPY requirements.txt /src/
RUN pip install uv==0.13.15 \
    && uv pip install --system --no-cache --no-deps --torch-backend cpu \
        --constraint /src/requirements.txt torch \
    && pip uninstall --yes uv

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
