"""Tells the user why a first run waits. It is outside `compiler/`, so a new wording costs no compile."""

import logging

_ENGINE = f"{__package__}.batch_kernel"


def report_compile(module: str, is_cached: bool) -> None:
    """Logs a warning, which Python prints on stderr unless the program has set up logging."""
    if module == _ENGINE:
        task = "the engine, which takes about half a minute"
    else:
        task = f"{module}, which usually takes under 15 seconds"
    if is_cached:
        again = "This happens once: later runs load it from disk."
    else:
        again = "It cannot be cached on disk, so this happens in every run."
    logging.getLogger("hideseek").warning("Compiling %s. %s", task, again)
