/* The sources that read files: `images` and `dataset`. */
#include "drivers/replay.h"

#include "base/clock.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "pipeline/calibration/calibration.h"
#include "pipeline/calibration/field.h"
#include "pipeline/stages/source.h"

typedef struct ReplayStage {
    Source source;
    ReplaySettings replay;
    SourcePace pace;
    /* images */
    TextList left, right;
    double fps;
    /* dataset */
    const char *path;
    TextList cameras;
    double max_skew;
} ReplayStage;

#define REPLAY_KEYS                                                                                \
    SOURCE_PACE_KEY(ReplayStage),                                                                  \
        KEY_AT(ReplayStage, loop, replay.loop, KEY_BOOL, "false",                                  \
               "Start again after the last frame"),                                                \
        KEY_AT(ReplayStage, bits, replay.bits, KEY_INT, NULL,                                      \
               "How many of their bits 16-bit files use; else found from a few frames", .min = 8,  \
               .max = 16)

static const Key images_keys[] = {
    KEY(ReplayStage, left, KEY_PATHS, NULL, "The left or only eye: a file, a folder or a list",
        .required = true),
    KEY(ReplayStage, right, KEY_PATHS, NULL, "The right eye, with as many images"),
    KEY(ReplayStage, fps, KEY_REAL, "30", "The rate that they were taken at", .min = 0.01,
        .max = 10000, .unit = "Hz"),
    REPLAY_KEYS,
    {0},
};

static const Key dataset_keys[] = {
    KEY(ReplayStage, path, KEY_PATH, NULL, "A EuRoC or KITTI folder, or a recording",
        .required = true),
    KEY(ReplayStage, cameras, KEY_TEXTS, NULL,
        "One or two camera folders, such as [image_2, image_3]; else the first two"),
    KEY(ReplayStage, max_skew, KEY_REAL, "0.01", "How far apart in time a pair's images may be",
        .min = 0, .max = 1, .unit = "s"),
    REPLAY_KEYS,
    {0},
};

static bool plan_replay(ReplayStage *stage, StageSetup *setup, Error *err)
{
    ReplaySettings *replay = &stage->replay;
    replay->paced = stage->pace == PACE_RECORDED;
    replay->depth = stage->source.depth_unit > 0;
    if (!replay_inspect(replay, err)) return false;
    if (replay->bits < 16 && !stage_has_key(setup, "bits"))
        log_note("%s: the 16-bit files seem to hold %d bits; set `bits` if that is wrong",
                 setup->name, replay->bits);
    if (replay->formats[0].bits > 8 && !stage_has_key(setup, "grey_bits"))
        stage->source.grey_bits = GREY_16_BITS;
    setup->frame_count = replay->loop ? 0 : replay->playlist.reels[0].count;
    setup->lossless = !replay->paced;
    setup->key_at_fault = NULL;
    const SourceFrames frames = {.size = {replay->formats[0].width, replay->formats[0].height},
                                 .two_images = replay->playlist.eyes == 2,
                                 .always_pinned = true};
    return source_plan(&stage->source, setup, &frames, err);
}

static bool plan_images(void *self, StageSetup *setup, Error *err)
{
    ReplayStage *stage = self;
    Playlist *playlist = &stage->replay.playlist;
    const Reel *reels = playlist->reels;
    playlist->eyes = stage_has_key(setup, "right") ? 2 : 1;
    playlist->period_ns = (int64_t)((double)NS_PER_S / stage->fps);
    for (int eye = 0; eye < playlist->eyes; eye++) {
        const TextList *paths = eye ? &stage->right : &stage->left;
        setup->key_at_fault = eye ? "right" : "left";
        if (!reel_of_images(&playlist->reels[eye], paths->items, paths->count, playlist->period_ns,
                            setup->arena, err))
            return false;
        if (reels[eye].count != reels[0].count)
            return error_input(err,
                               "`left` has %d images but `right` has %d: they pair up in order",
                               reels[0].count, reels[eye].count);
    }
    setup->key_at_fault = NULL;
    return plan_replay(stage, setup, err);
}

/* A recording's sensor.yaml says what its depth counts in, and has a lens only if the camera was
 * calibrated. What is wrong with a file as a calibration is left to attach_calibration. */
static bool read_sensor_files(ReplayStage *stage, StageSetup *setup, Error *err)
{
    Playlist *playlist = &stage->replay.playlist;
    if (playlist->calibrated_camera_count) return true; /* KITTI's has no such files */
    int with_lens = 0;
    for (int i = 0; i < playlist->calibration_count; i++) {
        const char *path = playlist->calibration[i];
        Error ignored;
        char *text = text_read_file(setup->arena, path, MAX_CONFIG_BYTES, &ignored);
        const Field file = {.path = path,
                            .node = text ? yaml_parse(setup->arena, path, text, &ignored) : NULL};
        with_lens +=
            !file.node || yaml_get(file.node, "intrinsics") || !yaml_get(file.node, "resolution");
        const Field unit = field_get(file, "depth_unit");
        if (!unit.node || stage_has_key(setup, "depth_unit")) continue;
        if (playlist->eyes == 2)
            return field_error(unit, err,
                               "marks depth, which is no eye of a pair: give each camera "
                               "a source of its own, with `cameras: [cam0]` and `cameras: [cam1]`");
        if (!field_numbers(unit, &stage->source.depth_unit, 1, err)) return false;
        if (!(stage->source.depth_unit > 0)) return field_error(unit, err, "must be above 0");
    }
    if (!with_lens) playlist->calibration_count = 0;
    return true;
}

/* A calibration that cannot be used is no error yet: a later stage may bring its own. */
static void attach_calibration(Playlist *playlist, StageSetup *setup)
{
    const CalibrationSettings settings = {
        .files = {playlist->calibration, playlist->calibration_count},
        .cameras = {playlist->calibrated_cameras, playlist->calibrated_camera_count}};
    Port *ports = setup->outputs;
    SaccadeCamera *left = &ports[SOURCE_LEFT].layout.camera;
    SaccadeCamera *right = playlist->eyes == 2 ? &ports[SOURCE_RIGHT].layout.camera : NULL;
    Error err;
    if (calibration_apply(&settings, left, right, &err))
        ports[SOURCE_COLOR].layout.camera = ports[SOURCE_DEPTH].layout.camera = *left;
    else
        log_note("%s: going without the data set's calibration: %s", setup->name, err.text);
}

static bool plan_dataset(void *self, StageSetup *setup, Error *err)
{
    ReplayStage *stage = self;
    Playlist *playlist = &stage->replay.playlist;
    const Dataset dataset = {stage->path, stage->cameras.items, stage->cameras.count,
                             (int64_t)(stage->max_skew * (double)NS_PER_S)};
    setup->key_at_fault = "path";
    if (!playlist_of_dataset(playlist, &dataset, setup->arena, err) ||
        !read_sensor_files(stage, setup, err) || !plan_replay(stage, setup, err))
        return false;
    if (playlist->unpaired)
        log_note("%s: leaving out %d images that have no partner within `max_skew`", setup->name,
                 playlist->unpaired);
    if (playlist->calibration_count) attach_calibration(playlist, setup);
    return true;
}

static bool open_replay(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    ReplayStage *stage = self;
    if (!setup->outputs[SOURCE_RIGHT].used) stage->replay.playlist.eyes = 1;
    if (!source_open(&stage->source, setup, stream, err)) return false;
    stage->source.driver = replay_create(&stage->replay, source_pinned_memory(stream), err);
    return stage->source.driver != NULL;
}

const StageType images_stage = {
    .name = "images",
    .help = "Plays PNG, JPEG or PNM files",
    .size = sizeof(ReplayStage),
    .keys = images_keys,
    .plan = plan_images,
    .open = open_replay,
    SOURCE_STAGE,
};

const StageType dataset_stage = {
    .name = "dataset",
    .help = "Plays a EuRoC or KITTI folder, or a recording, with its times and calibration",
    .size = sizeof(ReplayStage),
    .keys = dataset_keys,
    .plan = plan_dataset,
    .open = open_replay,
    SOURCE_STAGE,
};
