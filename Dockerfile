FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# WordNet is for sense inventories.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wordnet-base \
    && rm -rf /var/lib/apt/lists/*

# The libraries come first, so that a build after an upgrade can keep them.
# The usual torch would bring several gigabytes of CUDA. uv knows where the CPU build is.
COPY pyproject.toml requirements.txt /src/
RUN pip install uv==0.13.15 \
    && export UV_SYSTEM_PYTHON=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 \
        UV_CONSTRAINT=/src/requirements.txt \
    && uv pip install --no-deps --torch-backend cpu torch \
    && uv pip install --requirement /src/pyproject.toml --extra neural --extra s3 \
    && pip uninstall --yes uv

COPY . /src
RUN pip install --no-deps /src && pip check && rm -rf /src

# A new volume takes its owner from this folder.
RUN useradd --uid 10001 --create-home goldsmith \
    && install --directory --owner goldsmith --group goldsmith --mode 700 /data
USER 10001
WORKDIR /data
VOLUME /data
ENV GOLDSMITH_DATA_DIR=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1

EXPOSE 8000
CMD ["goldsmith", "serve", "--host", "0.0.0.0"]
