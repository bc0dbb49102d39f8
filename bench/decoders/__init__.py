"""The benchmark of text generation and transcription. `bench/run --decoders` runs it."""
