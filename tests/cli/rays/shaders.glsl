// The shaders of the `rays-*` fixtures. A macro of its name chooses one.
#version 460
#extension GL_EXT_buffer_reference : require

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };

#if query
#extension GL_EXT_ray_query : require
#elif !writer
#extension GL_EXT_ray_tracing : require
layout(shaderRecordEXT) buffer Record { uint number; Words more; };
#endif

#if generation || addressed || query
layout(binding = 1, rgba8) writeonly uniform image2D picture;
#if addressed
layout(push_constant) uniform Constants { uvec2 topAddress; };
#define top accelerationStructureEXT(topAddress)
#else
layout(binding = 0) uniform accelerationStructureEXT top;
#endif
vec3 origin(uvec2 pixel) { return vec3(vec2(2 * pixel + 1) / vec2(imageSize(picture)), 0); }
#endif

#if generation || addressed
layout(location = 0) rayPayloadEXT uint colour;
void main() {
    colour = 0;
    traceRayEXT(top, gl_RayFlagsOpaqueEXT, 0xff, 0, 0, 0, origin(gl_LaunchIDEXT.xy), 0, vec3(0, 0, 1), 100, 0);
    imageStore(picture, ivec2(gl_LaunchIDEXT.xy), unpackUnorm4x8(number + colour));
}
#elif miss
layout(location = 0) rayPayloadInEXT uint colour;
void main() { colour = number; }
#elif callable
layout(location = 0) callableDataInEXT uint given;
void main() { given += number; }
#elif closest || calling
layout(location = 0) rayPayloadInEXT uint colour;
layout(location = 0) callableDataEXT uint given;
void main() {
    given = number + more.at[0] + gl_InstanceCustomIndexEXT + (uint(gl_HitTEXT + 0.5) << 12);
#if calling
    executeCallableEXT(0, 0);
#endif
    colour = given;
}
#elif intersection
void main() { reportIntersectionEXT(3, 0); }
#elif query
layout(local_size_x = 8, local_size_y = 8) in;
void main() {
    rayQueryEXT ray;
    rayQueryInitializeEXT(ray, top, gl_RayFlagsOpaqueEXT, 0xff, origin(gl_GlobalInvocationID.xy), 0, vec3(0, 0, 1), 100);
    while (rayQueryProceedEXT(ray)) rayQueryGenerateIntersectionEXT(ray, 3);
    uint kind = rayQueryGetIntersectionTypeEXT(ray, true), colour = 0x402010;
    if (kind != gl_RayQueryCommittedIntersectionNoneEXT) {
        uint square = rayQueryGetIntersectionInstanceCustomIndexEXT(ray, true);
        colour = 0x180031 * square + 0x20 + (uint(rayQueryGetIntersectionTEXT(ray, true) + 0.5) << 12);
        if (kind == gl_RayQueryCommittedIntersectionGeneratedEXT) colour += 0x800000;
    }
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), unpackUnorm4x8(0xff000000u + colour));
}
#elif writer
layout(local_size_x = 16) in;
layout(push_constant) uniform Constants { Words from, to; };
void main() { to.at[gl_GlobalInvocationID.x] = from.at[gl_GlobalInvocationID.x]; }
#endif
