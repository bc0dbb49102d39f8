"""Exports the decoders that the benchmark and the tests run, each into a folder of its name."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
WHISPER = "openai/whisper-tiny"
#: The sizes of Llama 3.2 1B.
ONE_BILLION = {
    "vocab_size": 128256,
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 8192,
    "tie_word_embeddings": True,
}
#: What GGUF calls each of a layer's weights.
GGUF_NAMES = {
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


def run_module(*arguments: str | Path, **variables: str) -> None:
    environment = os.environ | {"TQDM_DISABLE": "1"} | variables
    command = [sys.executable, "-m", *arguments]
    subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL)


def with_optimum(name: str, task: str, folder: Path) -> None:
    packages = Path(sys.prefix) / "optimum"
    if not packages.exists():
        requirements = Path(__file__).with_name("requirements-optimum.txt")
        run_module("pip", "install", "--no-deps", "--target", packages, "-r", requirements)
    options = ["--model", name, "--task", f"{task}-with-past"]
    run_module("optimum.exporters.onnx", *options, folder, PYTHONPATH=str(packages))


def write_gguf(source: Path, path: Path) -> None:
    """A Llama with every matrix in Q4_0, which is llama.cpp's fastest form, and no tokenizer."""
    import gguf
    import safetensors

    config = json.loads((source / "config.json").read_text())
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["attn_q"])
    writer.add_head_count_kv(heads["attn_k"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])

    names = {"model.embed_tokens": "token_embd", "model.norm": "output_norm"} | {
        f"model.layers.{layer}.{theirs}": f"blk.{layer}.{ours}"
        for layer in range(config["num_hidden_layers"])
        for theirs, ours in GGUF_NAMES.items()
    }
    kind = gguf.GGMLQuantizationType.Q4_0
    with safetensors.safe_open(source / "model.safetensors", "pt") as weights:
        for stored, name in names.items():
            array = weights.get_tensor(f"{stored}.weight").float().numpy()
            if count := heads.get(name.split(".")[-1]):
                # llama.cpp rotates neighbours, and not a head's halves.
                array = (
                    array.reshape(count, 2, -1, array.shape[1]).swapaxes(1, 2).reshape(array.shape)
                )
            if array.ndim == 1:
                writer.add_tensor(f"{name}.weight", array)
            else:
                writer.add_tensor(f"{name}.weight", gguf.quantize(array, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def in_4_bits(source: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        options = ["-p", "int4", "-e", "cpu", "-c", cache, "--extra_options", "hf_token=false"]
        run_module("onnxruntime_genai.models.builder", "-i", source, "-o", folder, *options)
    write_gguf(source, folder / "model.gguf")


def smollm(folder: Path) -> None:
    import huggingface_hub

    patterns = ["*.json", "*.txt", "model.safetensors"]
    in_4_bits(Path(huggingface_hub.snapshot_download(SMOLLM, allow_patterns=patterns)), folder)


def random_llama(folder: Path) -> None:
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.LlamaConfig(**ONE_BILLION)
    with tempfile.TemporaryDirectory(dir=folder.parent) as source:
        transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(
            source
        )
        transformers.AutoTokenizer.from_pretrained(SMOLLM).save_pretrained(source)
        in_4_bits(Path(source), folder)


def whisper(folder: Path) -> None:
    with_optimum(WHISPER, "automatic-speech-recognition", folder)
    converter = "ctranslate2.converters.transformers"
    run_module(converter, "--model", WHISPER, "--output_dir", folder / "ctranslate2")


EXPORTS: dict[str, Callable[[Path], None]] = {
    "smollm": smollm,
    "llama_1b": random_llama,
    "smollm_f32": partial(with_optimum, SMOLLM, "text-generation"),
    "gpt2": partial(with_optimum, "openai-community/gpt2", "text-generation"),
    "flan_t5": partial(with_optimum, "google/flan-t5-small", "text2text-generation"),
    "whisper": whisper,
}
DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "build" / "models" / "decoders"


def exported(name: str, parent: Path) -> Path:
    """The folder of a model, which is exported unless it is there."""
    folder = parent / name
    if not folder.exists():
        print(f"Exporting {folder}", file=sys.stderr, flush=True)
        unfinished = folder.with_suffix(".partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        EXPORTS[name](unfinished)
        unfinished.replace(folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=EXPORTS)
    parser.add_argument("--out", type=Path, default=DEFAULT_FOLDER, help="default: %(default)s")
    arguments = parser.parse_args()
    for name in arguments.names:
        exported(name, arguments.out)


if __name__ == "__main__":
    main()
