/* Over a flat face, 1/z, u/z and v/z are linear in the pixel's x and y. So a face covers one span
 * of each row, found from its four edges with no clipping, and the largest 1/z is what is seen.
 * Textures are filtered trilinearly, and a pixel on an outline is the mean of four samples. */
#include "drivers/synthetic.h"
#include "drivers/synthetic/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double BASELINE = 0.12, FOCAL_WIDTHS = 0.625;
static const Face SKY_FACE = {.tint = {218, 262, 318}};
enum { SKY = 0, SKY_SHADE = 200, EDGES = 4, BATCH = 64 };

typedef struct Linear {
    float x, y, one;
} Linear;

/* A face as one camera sees it. */
typedef struct Projection {
    Linear nearness;     /* 1/z */
    Linear u, v;         /* in texels, over z */
    Linear edges[EDGES]; /* none is negative inside */
    const Face *face;
} Projection;

struct Synthetic {
    SyntheticRig rig;
    Texture textures[MATERIALS];
    Face faces[MAX_FACES];
    int face_count;
    Projection seen[MAX_FACES + 1]; /* the sky first */
    int seen_count;
    Image owners;   /* which of `seen` each pixel shows */
    Image nearness; /* of one row */
    Image grey;     /* for colour without the left eye */
};

static float linear_at(Linear f, float x, float y) { return f.x * x + (f.y * y + f.one); }

SaccadeCamera synthetic_camera(const SyntheticRig *rig, SyntheticEye eye)
{
    const double focal = FOCAL_WIDTHS * (rig->width > rig->height ? rig->width : rig->height);
    return (SaccadeCamera){.width = (uint32_t)rig->width,
                           .height = (uint32_t)rig->height,
                           .lens = SACCADE_LENS_PINHOLE,
                           .rectified = 1,
                           .fx = focal,
                           .fy = focal,
                           .cx = (rig->width - 1) / 2.0,
                           .cy = (rig->height - 1) / 2.0,
                           .rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1},
                           .translation = {eye == SYNTHETIC_RIGHT ? BASELINE : 0},
                           .baseline = BASELINE};
}

SyntheticPose synthetic_pose(uint64_t frame)
{
    const Viewpoint at = scene_viewpoint(frame);
    return (SyntheticPose){{at.right.x, at.down.x, at.forward.x, at.right.y, at.down.y,
                            at.forward.y, at.right.z, at.down.z, at.forward.z},
                           {at.position.x, at.position.y, at.position.z}};
}

/* The dot product of `w` with the ray through a pixel, whose z is 1. */
static Linear along_rays(const SaccadeCamera *camera, const Viewpoint *view, Vector w)
{
    const double x = vector_dot(w, view->right) / camera->fx;
    const double y = vector_dot(w, view->down) / camera->fy;
    const double one = vector_dot(w, view->forward) - x * camera->cx - y * camera->cy;
    return (Linear){(float)x, (float)y, (float)one};
}

static void project_faces(Synthetic *self, const Viewpoint *view)
{
    const SaccadeCamera camera = synthetic_camera(&self->rig, SYNTHETIC_LEFT);
    self->seen[SKY] = (Projection){.face = &SKY_FACE};
    self->seen_count = 1;
    for (const Face *face = self->faces; face < self->faces + self->face_count; face++) {
        const Vector offset = vector_step(view->position, -1, face->corner);
        const double clearance = vector_dot(offset, face->outward);
        if (clearance < 1e-3) continue; /* seen from behind */
        const Vector near = vector_scale(face->outward, -1 / clearance);
        const Vector u = vector_step(face->across, vector_dot(offset, face->across), near);
        const Vector v = vector_step(face->down, vector_dot(offset, face->down), near);
        const double scale = face->texels_per_metre;
        const Vector texel_u = vector_step(vector_scale(u, scale), face->first_texel[0], near);
        const Vector texel_v = vector_step(vector_scale(v, scale), face->first_texel[1], near);
        self->seen[self->seen_count++] = (Projection){
            along_rays(&camera, view, near),
            along_rays(&camera, view, texel_u),
            along_rays(&camera, view, texel_v),
            {along_rays(&camera, view, u), along_rays(&camera, view, v),
             along_rays(&camera, view, vector_step(vector_scale(u, -1), face->width, near)),
             along_rays(&camera, view, vector_step(vector_scale(v, -1), face->height, near))},
            face};
    }
}

/* The columns first .. end - 1 of row y that the face covers. */
static bool find_span(const Projection *seen, int y, int width, int *first, int *end)
{
    const float overlap = 0.01F; /* so that rounding leaves no crack between two faces */
    float low = 0, high = (float)width - 1;
    for (const Linear *edge = seen->edges; edge < seen->edges + EDGES; edge++) {
        const float at_zero = linear_at(*edge, 0, (float)y);
        if (at_zero + edge->x * low < 0 && at_zero + edge->x * high < 0) return false;
        if (edge->x > 0 && -at_zero / edge->x - overlap > low) low = -at_zero / edge->x - overlap;
        if (edge->x < 0 && -at_zero / edge->x + overlap < high) high = -at_zero / edge->x + overlap;
    }
    *first = (int)ceilf(low);
    *end = (int)high + 1;
    return low <= high;
}

/* Fills row y of `owners`, and `nearness`. */
static void find_owners(Synthetic *self, int y)
{
    uint8_t *restrict owners = IMAGE_ROW(uint8_t, self->owners, y);
    float *restrict nearness = self->nearness.data;
    memset(owners, SKY, (size_t)self->rig.width);
    memset(nearness, 0, image_bytes(&self->nearness));
    for (int i = self->seen_count - 1; i > SKY; i--) {
        int first, end;
        if (!find_span(&self->seen[i], y, self->rig.width, &first, &end)) continue;
        const Linear plane = self->seen[i].nearness;
        for (int x = first; x < end; x++) {
            const float here = linear_at(plane, (float)x, (float)y);
            owners[x] = here > nearness[x] ? (uint8_t)i : owners[x];
            nearness[x] = here > nearness[x] ? here : nearness[x];
        }
    }
}

/* A place in a texture, all in 256ths. */
typedef struct Texel {
    int u, v, level;
} Texel;

static inline Texel locate(const Projection *seen, float x, float y)
{
    const float z = 1 / linear_at(seen->nearness, x, y);
    const float u = linear_at(seen->u, x, y) * z, v = linear_at(seen->v, x, y) * z;
    const float u_by_x = seen->u.x - u * seen->nearness.x,
                v_by_x = seen->v.x - v * seen->nearness.x;
    const float u_by_y = seen->u.y - u * seen->nearness.y,
                v_by_y = seen->v.y - v * seen->nearness.y;
    /* Down the columns some aliasing is allowed, or the ground would be a blur. */
    const float across = u_by_x * u_by_x + v_by_x * v_by_x;
    const float down = 0.2F * (u_by_y * u_by_y + v_by_y * v_by_y);
    const float area = (across > down ? across : down) * z * z;
    int32_t bits; /* a float's bits are nearly its logarithm */
    memcpy(&bits, &area, sizeof bits);
    const int level = (bits >> 16) - (127 << 7), coarsest = (TEXTURE_LEVELS - 1) * 256 - 1;
    return (Texel){(int)(u * 256), (int)(v * 256),
                   level < 0 ? 0 : (level > coarsest ? coarsest : level)};
}

/* In 256ths of a shade. */
static inline int sample_level(const Texture *texture, int level, int u, int v)
{
    const int bits = TEXTURE_BITS - level, mask = (1 << bits) - 1;
    u = (u >> level) - 128;
    v = (v >> level) - 128;
    const uint8_t *top = &texture->levels[level][(v >> 8 & mask) << bits];
    const uint8_t *bottom = &texture->levels[level][(((v >> 8) + 1) & mask) << bits];
    const int left = u >> 8 & mask, right = (left + 1) & mask;
    const int upper = top[left] * 256 + (top[right] - top[left]) * (u & 255);
    const int lower = bottom[left] * 256 + (bottom[right] - bottom[left]) * (u & 255);
    return upper + ((lower - upper) * (v & 255) >> 8);
}

static inline uint8_t shade(const Texture *texture, int light, Texel at)
{
    int value = sample_level(texture, at.level >> 8, at.u, at.v);
    if (at.level)
        value +=
            (sample_level(texture, (at.level >> 8) + 1, at.u, at.v) - value) * (at.level & 255) >>
            8;
    return (uint8_t)((value * light + 32768) >> 16);
}

/* Up to BATCH pixels of one face. The first loop vectorises. */
static void shade_run(const Synthetic *self, int owner, int x, int y, int count, uint8_t *out)
{
    if (owner == SKY) {
        memset(out, SKY_SHADE, (size_t)count);
        return;
    }
    const Projection seen = self->seen[owner];
    const Texture *texture = &self->textures[seen.face->material];
    const int light = seen.face->light;
    int u[BATCH], v[BATCH], level[BATCH];
    for (int i = 0; i < count; i++) {
        const Texel at = locate(&seen, (float)(x + i), (float)y);
        u[i] = at.u;
        v[i] = at.v;
        level[i] = at.level;
    }
    for (int i = 0; i < count; i++) out[i] = shade(texture, light, (Texel){u[i], v[i], level[i]});
}

static void shade_row(const Synthetic *self, int y, uint8_t *row)
{
    const uint8_t *owners = IMAGE_ROW(uint8_t, self->owners, y);
    for (int x = 0, count; x < self->rig.width; x += count) {
        const int most = self->rig.width - x < BATCH ? self->rig.width - x : BATCH;
        for (count = 1; count < most && owners[x + count] == owners[x];) count++;
        shade_run(self, owners[x], x, y, count, &row[x]);
    }
}

/* What the nearest of some faces shows at a point, or `otherwise` if none is there. */
static int shade_point(const Synthetic *self, const uint8_t *owners, int count, float x, float y,
                       int otherwise)
{
    const Projection *nearest = NULL;
    for (int i = 0; i < count; i++) {
        const Projection *seen = &self->seen[owners[i]];
        bool inside = true;
        for (int e = 0; e < EDGES; e++) inside &= linear_at(seen->edges[e], x, y) >= 0;
        if (inside &&
            (!nearest || linear_at(seen->nearness, x, y) > linear_at(nearest->nearness, x, y)))
            nearest = seen;
    }
    if (!nearest) return otherwise;
    if (nearest == &self->seen[SKY]) return SKY_SHADE;
    const Face *face = nearest->face;
    return shade(&self->textures[face->material], face->light, locate(nearest, x, y));
}

static void smooth_outlines(const Synthetic *self, const Image *grey)
{
    static const float samples[4][2] = {
        {-0.125F, -0.375F}, {0.375F, -0.125F}, {0.125F, 0.375F}, {-0.375F, 0.125F}};
    for (int y = 1; y < grey->height - 1; y++) {
        const uint8_t *above = IMAGE_ROW(uint8_t, self->owners, y - 1);
        const uint8_t *row = above + self->owners.pitch, *below = row + self->owners.pitch;
        uint8_t *out = IMAGE_ROW(uint8_t, *grey, y);
        for (int x = 1; x < grey->width - 1; x++) {
            if (row[x - 1] == row[x + 1] && above[x] == below[x]) continue;
            const uint8_t near[] = {row[x], row[x - 1], row[x + 1], above[x], below[x]};
            int sum = 2;
            for (int i = 0; i < 4; i++)
                sum += shade_point(self, near, COUNT_OF(near), (float)x + samples[i][0],
                                   (float)y + samples[i][1], out[x]);
            out[x] = (uint8_t)(sum / 4);
        }
    }
}

/* Either image may be without data. */
static void draw_view(Synthetic *self, const Viewpoint *view, const Image *grey, const Image *depth)
{
    project_faces(self, view);
    for (int y = 0; y < self->rig.height; y++) {
        find_owners(self, y);
        if (grey->data) shade_row(self, y, IMAGE_ROW(uint8_t, *grey, y));
        if (!depth->data) continue;
        const float *nearness = self->nearness.data;
        float *row = IMAGE_ROW(float, *depth, y);
        for (int x = 0; x < self->rig.width; x++) row[x] = 1 / nearness[x];
    }
    if (grey->data) smooth_outlines(self, grey);
}

/* Of the view drawn last. */
static void tint_view(const Synthetic *self, const Image *grey, const Image *color)
{
    for (int y = 0; y < grey->height; y++) {
        const uint8_t *owners = IMAGE_ROW(uint8_t, self->owners, y);
        const uint8_t *shades = IMAGE_ROW(uint8_t, *grey, y);
        uint8_t *out = IMAGE_ROW(uint8_t, *color, y);
        for (int x = 0; x < grey->width; x++)
            for (int c = 0; c < 3; c++) {
                const int value = shades[x] * self->seen[owners[x]].face->tint[c] >> 8;
                *out++ = (uint8_t)(value > 255 ? 255 : value);
            }
    }
}

void synthetic_render(Synthetic *self, uint64_t frame, const SyntheticFrame *images)
{
    Viewpoint view = scene_viewpoint(frame);
    const Image *left = images->color.data && !images->left.data ? &self->grey : &images->left;
    draw_view(self, &view, left, &images->depth);
    if (images->color.data) tint_view(self, left, &images->color);
    if (!images->right.data) return;
    view.position = vector_step(view.position, BASELINE, view.right);
    viewpoint_look_down(&view, self->rig.tilt);
    draw_view(self, &view, &images->right, &(Image){0});
}

Synthetic *synthetic_create(const SyntheticRig *rig, Error *err)
{
    Synthetic *self = calloc(1, sizeof *self);
    if (!self) {
        error_runtime(err, "out of memory for the synthetic scene");
        return NULL;
    }
    self->rig = *rig;
    if (!image_alloc(&self->owners, rig->width, rig->height, SACCADE_GREY8, err) ||
        !image_alloc(&self->grey, rig->width, rig->height, SACCADE_GREY8, err) ||
        !image_alloc(&self->nearness, rig->width, 1, SACCADE_DEPTH, err)) {
        synthetic_free(self);
        return NULL;
    }
    textures_paint(self->textures);
    self->face_count = scene_build(self->faces);
    return self;
}

void synthetic_free(Synthetic *self)
{
    if (!self) return;
    image_free(&self->owners);
    image_free(&self->grey);
    image_free(&self->nearness);
    free(self);
}
