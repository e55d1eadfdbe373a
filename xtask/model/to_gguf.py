"""Fetches a SmolLM2 model from the hub and writes it as GGUF: to_gguf.py REPOSITORY FILE.

llama.cpp's own converter needs PyTorch and is not in conda-forge's package. This one knows
only SmolLM2's architecture and tokenizer.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]

NORM_TYPE = gguf.GGMLQuantizationType.F32
# conda-forge's llama.cpp is built without F16C, and runs 16-bit floats several times slower.
MATRIX_TYPE = gguf.GGMLQuantizationType.Q8_0


def tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Reads safetensors directly, since numpy has no bfloat16 for the library to return."""
    data = memoryview(path.read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(bytes(data[8:start]))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}, and only BF16 can be converted")
        first, last = entry["data_offsets"]
        high_halves = np.frombuffer(data[start + first : start + last], "<u2")
        yield name, (high_halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows of a head, where the hub's models pair its halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(folder / "model.safetensors"):
        if name.endswith("q_proj.weight"):
            ordered = interleave(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            ordered = interleave(weights, config["num_key_value_heads"])
        else:
            ordered = weights
        kind = NORM_TYPE if ordered.ndim == 1 else MATRIX_TYPE
        renamed = names[name.removesuffix(".weight")] + ".weight"
        writer.add_tensor(renamed, gguf.quantize(ordered, kind), raw_dtype=kind)


def convert(repository: str, output: str) -> None:
    folder = Path(snapshot_download(repository, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
