/* The courtyard: textured rectangles, and the camera's path between them. Only + - * / and square
 * roots are used, which round alike everywhere. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct Vector {
    double x, y, z;
} Vector;

static inline double vector_dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static inline Vector vector_scale(Vector a, double k)
{
    return (Vector){a.x * k, a.y * k, a.z * k};
}

/* a + k b */
static inline Vector vector_step(Vector a, double k, Vector b)
{
    return (Vector){a.x + k * b.x, a.y + k * b.y, a.z + k * b.z};
}

typedef enum Material { PAVING, FACADE, PLANKS, MATERIALS } Material;

enum { TEXTURE_BITS = 10, TEXTURE_SIDE = 1 << TEXTURE_BITS, TEXTURE_LEVELS = 9 };

/* Grey, and repeating both ways. Level n is TEXTURE_SIDE >> n texels square. */
typedef struct Texture {
    uint8_t *levels[TEXTURE_LEVELS];
    uint8_t texels[TEXTURE_SIDE * TEXTURE_SIDE * 4 / 3];
} Texture;

void textures_paint(Texture textures[MATERIALS]);

/* The points corner + u across + v down, for u up to width and v up to height, in metres. */
typedef struct Face {
    Vector corner, across, down, outward;
    double width, height;
    Material material;
    double texels_per_metre, first_texel[2];
    int light;   /* 256 leaves the texture as it is */
    int tint[3]; /* the same, for red, green and blue; it keeps the brightness */
} Face;

enum { MAX_FACES = 255 };

/* Returns how many there are. */
int scene_build(Face faces[MAX_FACES]);

/* A camera's place and axes in the world. */
typedef struct Viewpoint {
    Vector position, right, down, forward;
} Viewpoint;

Viewpoint scene_viewpoint(uint64_t frame);
void viewpoint_look_down(Viewpoint *viewpoint, double degrees);
