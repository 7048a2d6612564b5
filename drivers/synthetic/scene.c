#include "drivers/synthetic/scene.h"

#include "base/random.h"
#include "drivers/synthetic.h"

static const double PATH_RADIUS = 4, EYE_HEIGHT = 1.3, YARD_RADIUS = 10;
static const Vector X_AXIS = {1, 0, 0}, DOWN = {0, 1, 0}, Z_AXIS = {0, 0, 1};
static const Vector TOWARDS_SUN = {0.48, -0.64, -0.6};

/* Turns two axes in their plane, from `a` towards `b`, by doubling a tiny angle ten times. */
static void turn(Vector *a, Vector *b, double degrees)
{
    enum { DOUBLINGS = 10 };
    const double half = degrees * (3.141592653589793 / 360) / (1 << DOUBLINGS);
    const double tangent = half + half * half * half / 3;
    double cosine = (1 - tangent * tangent) / (1 + tangent * tangent);
    double sine = 2 * tangent / (1 + tangent * tangent);
    for (int i = 0; i < DOUBLINGS; i++) {
        const double doubled_sine = 2 * sine * cosine;
        cosine = cosine * cosine - sine * sine;
        sine = doubled_sine;
    }
    const Vector old_a = *a;
    *a = vector_step(vector_scale(old_a, cosine), sine, *b);
    *b = vector_step(vector_scale(*b, cosine), -sine, old_a);
}

/* Its x is the cosine and its z the sine. */
static Vector bearing(double degrees)
{
    Vector x = X_AXIS, z = Z_AXIS;
    turn(&x, &z, degrees);
    return x;
}

void viewpoint_look_down(Viewpoint *viewpoint, double degrees)
{
    turn(&viewpoint->forward, &viewpoint->down, degrees);
}

Viewpoint scene_viewpoint(uint64_t frame)
{
    const double degrees = (double)(frame % SYNTHETIC_LAP) * 360 / SYNTHETIC_LAP;
    const double stride = bearing(12 * degrees).z, sway = bearing(5 * degrees).z;
    Viewpoint view = {.right = X_AXIS, .down = DOWN, .forward = Z_AXIS};
    turn(&view.right, &view.forward, degrees);
    view.position = vector_scale(view.right, PATH_RADIUS);
    view.position.y = 0.015 * stride - EYE_HEIGHT;
    turn(&view.right, &view.forward, 18); /* into the bend */
    viewpoint_look_down(&view, 6 + 0.5 * stride);
    turn(&view.right, &view.down, 1.5 * sway);
    return view;
}

typedef struct Builder {
    Face *faces;
    int count;
    uint64_t random;
} Builder;

typedef struct Box {
    Vector base; /* the middle of its underside */
    double degrees, width, height, depth;
    Material material;
    double texels_per_metre;
    const int *color;
} Box;

static double between(Builder *builder, double low, double high)
{
    return random_between(&builder->random, low, high);
}

/* `face` has its axes and size. */
static void add_face(Builder *builder, const Box *box, Vector middle, Face face)
{
    face.corner = vector_step(middle, -face.width / 2, face.across);
    face.corner = vector_step(face.corner, -face.height / 2, face.down);
    face.material = box->material;
    face.texels_per_metre = box->texels_per_metre;
    face.first_texel[0] = between(builder, 0, TEXTURE_SIDE);
    /* Up from the ground, so that a building's storeys meet at its corners. */
    face.first_texel[1] = 8 * TEXTURE_SIDE - face.height * face.texels_per_metre;
    face.light = (int)(216 + 56 * vector_dot(face.outward, TOWARDS_SUN));
    const int luma = (77 * box->color[0] + 150 * box->color[1] + 29 * box->color[2]) >> 8;
    for (int c = 0; c < 3; c++) face.tint[c] = 256 * box->color[c] / luma;
    builder->faces[builder->count++] = face;
}

static void add_top(Builder *builder, const Box *box)
{
    Face top = {.across = X_AXIS, .down = Z_AXIS, .width = box->width, .height = box->depth};
    top.outward = vector_scale(DOWN, -1);
    turn(&top.across, &top.down, box->degrees);
    add_face(builder, box, vector_step(box->base, -box->height, DOWN), top);
}

static void add_box(Builder *builder, const Box *box)
{
    const Vector centre = vector_step(box->base, -box->height / 2, DOWN);
    for (int i = 0; i < 4; i++) {
        Face side = {.across = X_AXIS, .down = DOWN, .outward = Z_AXIS, .height = box->height};
        side.width = i % 2 ? box->depth : box->width;
        turn(&side.across, &side.outward, box->degrees + 90 * i);
        const double reach = (i % 2 ? box->width : box->depth) / 2;
        add_face(builder, box, vector_step(centre, reach, side.outward), side);
    }
    if (box->height - box->base.y < 2 * EYE_HEIGHT) add_top(builder, box);
}

static void add_buildings(Builder *builder)
{
    enum { COUNT = 12 };
    static const int colors[][3] = {
        {200, 140, 115}, {215, 195, 150}, {165, 178, 190}, {205, 160, 120}, {175, 188, 160}};
    for (int i = 0; i < COUNT; i++) {
        Box box = {.degrees = 360.0 * i / COUNT, .width = 4, .depth = 7.5, .material = FACADE};
        box.base = vector_scale(bearing(box.degrees), YARD_RADIUS + between(builder, 1.5, 3));
        box.texels_per_metre = between(builder, 150, 190);
        box.height = (i % 3 == 1 ? 1.5 : 1) * TEXTURE_SIDE / box.texels_per_metre;
        box.color = colors[i % COUNT_OF(colors)];
        add_box(builder, &box);
    }
}

/* A ring of them, every third with a smaller one on top. */
static void add_crates(Builder *builder, int count, double nearest, double furthest)
{
    static const int colors[][3] = {
        {205, 160, 100}, {100, 150, 185}, {200, 115, 95}, {125, 170, 120}};
    for (int i = 0; i < count; i++) {
        Box box = {.material = PLANKS, .texels_per_metre = 320, .color = colors[i % 4]};
        const Vector direction = bearing(360.0 * (i + between(builder, 0.3, 0.7)) / count);
        box.base = vector_scale(direction, between(builder, nearest, furthest));
        box.degrees = between(builder, 0, 90);
        box.width = between(builder, 0.8, 1.3);
        box.depth = between(builder, 0.7, 1);
        box.height = between(builder, 0.6, 1.1);
        add_box(builder, &box);
        if (i % 3) continue;
        box.base.y = -box.height;
        box.degrees += 25;
        box.width = box.depth = box.height = 0.5;
        box.color = colors[(i + 1) % 4];
        add_box(builder, &box);
    }
}

static void add_poles(Builder *builder)
{
    enum { COUNT = 10 };
    static const int color[3] = {150, 160, 175};
    for (int i = 0; i < COUNT; i++) {
        Box box = {.degrees = 360.0 * i / COUNT, .width = 0.12, .depth = 0.12, .height = 3};
        box.base = vector_scale(bearing(box.degrees), PATH_RADIUS + (i % 5 == 2 ? -1.7 : 1.7));
        box.material = PLANKS;
        box.texels_per_metre = 400;
        box.color = color;
        add_box(builder, &box);
    }
}

int scene_build(Face faces[MAX_FACES])
{
    static const int stone[3] = {178, 172, 160};
    Builder builder = {.faces = faces, .random = 1};
    const Box ground = {.width = 3 * YARD_RADIUS,
                        .depth = 3 * YARD_RADIUS,
                        .material = PAVING,
                        .texels_per_metre = 170,
                        .color = stone};
    add_top(&builder, &ground);
    add_buildings(&builder);
    add_crates(&builder, 4, 1, 1.6);
    add_crates(&builder, 12, 6.3, 8);
    add_poles(&builder);
    return builder.count;
}
