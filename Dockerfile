FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv && python -m venv /opt/fedpm
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY app app
COPY client client
COPY server server
COPY shared shared
# uv knows where PyTorch's CPU builds are. For a GPU, pass one of its other backends.
ARG TORCH_BACKEND=cpu
RUN uv pip install --python /opt/fedpm --no-cache --compile-bytecode \
    --torch-backend "$TORCH_BACKEND" --constraint constraints.txt .

FROM python:3.15-slim
COPY --from=build /opt/fedpm /opt/fedpm
COPY deploy/compose /home/fedpm/compose
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 1000 --home-dir /home/fedpm --no-create-home fedpm \
    && cd /home/fedpm \
    && mkdir -p data invite invites/factory invites/office invites/warehouse results \
    && chown -R fedpm: .
USER fedpm
WORKDIR /home/fedpm
ENV PATH=/opt/fedpm/bin:$PATH NUMBA_CACHE_DIR=/home/fedpm/kernels
# Running both jobs once leaves their compiled kernels in the image.
RUN fedpm demo --out /tmp/demo && rm -r /tmp/demo
CMD ["fedpm", "--help"]
