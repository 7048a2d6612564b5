/* The stated limits. Input past one is refused before anything is allocated for it. */
#pragma once

enum {
    MAX_IMAGE_SIDE = 8192, /* of one eye; a frame that holds two may be twice as wide or high */
    MAX_DISPARITIES = 512,
    MAX_FEATURES = 65536,
    MAX_STAGES = 128,
    MAX_TOPICS = 64,
    MAX_READERS = 64,
    MAX_LEASES = 16,            /* frames that one reader may hold */
    MAX_NAME_LENGTH = 31,       /* of a pipeline or a stage */
    MAX_CONFIG_BYTES = 1 << 20, /* calibration files too */
    MAX_YAML_DEPTH = 32,
    MAX_YAML_ALIASES = 1024,
};
