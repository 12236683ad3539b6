# Snakemake skips the `onstart`, `onsuccess` and `onerror` of a module, but ours guard the results
# folder. So they are added to those that the importing workflow has defined so far.


def in_turn(theirs, ours):
    def handler(log):
        ours()
        theirs(log)

    return handler


for event in ("onstart", "onsuccess", "onerror"):
    setattr(workflow, f"_{event}", in_turn(getattr(workflow, f"_{event}"), globals()[event]))
