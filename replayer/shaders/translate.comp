// Copies records that hold the recording driver's bytes, and puts this driver's in their place. One workgroup does one job;
// src/translate/jobs.rs describes them. After a change:
//
//     cd replayer/shaders && glslangValidator -g --target-env vulkan1.1 translate.comp -o translate.spv
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(local_size_x = 32) in;

const uint POINTERS = 1, INTO_SETS = 2, COUNTED = 4, COMMAND = 8, WARNS = 16, REQUIRED = 32;
const uint UNKNOWN_STRUCTURE = 0, UNKNOWN_HANDLE = 1, UNKNOWN_TABLE = 2;
const uint KEYS = 10;

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };

struct Job {
    uvec2 source, target, dictionary, buffers, fallback;
    uint sourceStride, targetStride, count, lastBytes;
    uint head, value, tail, flags;
    uint entries, bufferCount, recordAlignment, tableAlignment;
    uint keys[KEYS];
};

layout(buffer_reference, buffer_reference_align = 8) readonly buffer Jobs { Job at[]; };

layout(push_constant) uniform Constants { uvec2 jobs, sets, status; };

uvec2 add(uvec2 a, uvec2 b) {
    uint carry, low = uaddCarry(a.x, b.x, carry);
    return uvec2(low, a.y + b.y + carry);
}

uvec2 element(uvec2 first, uint index, uint stride) {
    uvec2 offset;
    umulExtended(index, stride, offset.y, offset.x);
    return add(first, offset);
}

bool isBelow(uvec2 a, uvec2 b) { return a.y < b.y || (a.y == b.y && a.x < b.x); }

uvec2 pair(Words words, uint index) { return uvec2(words.at[index], words.at[index + 1]); }

void setPair(Words words, uint index, uvec2 value) {
    words.at[index] = value.x;
    words.at[index + 1] = value.y;
}

uint roundUp(uint value, uint multiple) { return (value + multiple - 1) / multiple * multiple; }

// How many entries of a sorted table begin with a pair that is not above `key`.
uint rank(Words table, uint count, uint width, uvec2 key) {
    uint low = 0;
    while (low < count) {
        uint middle = (low + count) / 2;
        if (isBelow(key, pair(table, middle * width))) count = middle; else low = middle + 1;
    }
    return low;
}

// Zero unless that many bytes from the address on lie in a buffer.
uvec2 relocate(Job job, uvec2 address, uint bytes) {
    Words table = Words(job.buffers);
    uint after = rank(table, job.bufferCount, 6, address);
    if (after == 0 || isBelow(pair(table, 6 * after - 4), add(address, uvec2(bytes, 0)))) return uvec2(0);
    return add(address, pair(table, 6 * after - 2));
}

// Where the length of the value is, and then its words. Zero if the dictionary lacks the key.
uvec2 lookUp(Job job, Words record, uint key) {
    uvec2 hash = uvec2(0x9e3779b9u ^ key, 0x85ebca6bu);
    for (uint word = 0; word < (key & 0xffff); word++) {
        hash.x = (hash.x ^ record.at[job.head + word]) * 0xcc9e2d51u;
        hash.x ^= hash.x >> 15;
        hash.y = (hash.y + hash.x) * 0x1b873593u;
        hash.y ^= hash.y >> 13;
        hash.x += hash.y;
    }
    Words table = Words(job.dictionary);
    uint after = rank(table, job.entries, 3, hash);
    if (after == 0 || pair(table, 3 * after - 3) != hash) return uvec2(0);
    return element(job.dictionary, table.at[3 * after - 1], 4);
}

// Only `words` of the source may be read.
void translate(Job job, Words source, uint words, Words target) {
    uint keyWords = job.keys[0] & 0xffff;
    uvec2 found = uvec2(0);
    for (uint index = 0; index < KEYS && job.keys[index] != 0 && found == uvec2(0); index++) {
        if (job.head + (job.keys[index] & 0xffff) <= words) found = lookUp(job, source, job.keys[index]);
    }
    if (found == uvec2(0)) {
        if ((job.flags & WARNS) != 0 && (words == 0 || pair(source, job.head) != uvec2(0))) Words(status).at[UNKNOWN_STRUCTURE] = 1;
        if ((job.flags & REQUIRED) != 0) {
            Words(status).at[UNKNOWN_HANDLE] = 1;
            found = job.fallback;
        }
    }
    uint given = found == uvec2(0) ? 0 : Words(found).at[0];
    for (uint word = 0; word < job.head; word++) {
        if (word < words) target.at[word] = source.at[word]; else target.at[word] = 0;
    }
    for (uint word = 0; word < job.value; word++) {
        if (word < given) target.at[job.head + word] = Words(found).at[1 + word]; else target.at[job.head + word] = 0;
    }
    for (uint word = 0; word < job.tail && job.head + keyWords + word < words; word++) {
        target.at[job.head + job.value + word] = source.at[job.head + keyWords + word];
    }
}

void translateAll(Job job) {
    for (uint index = gl_LocalInvocationIndex; index < job.count; index += gl_WorkGroupSize.x) {
        uvec2 source = element(job.source, index, job.sourceStride);
        uint bytes = index + 1 == job.count ? job.lastBytes : job.sourceStride;
        if ((job.flags & POINTERS) != 0) {
            source = relocate(job, pair(Words(source), 0), 64);
            bytes = source == uvec2(0) ? 0 : 64;
        }
        translate(job, Words(source), bytes / 4, Words(element(job.target, index, job.targetStride)));
    }
}

// A VkTraceRaysIndirectCommand2KHR, and after it its four tables, in `count` bytes. If any cannot be had, no ray is traced.
void translateCommand(Job job) {
    Words given = Words(job.source), made = Words(job.target);
    uint used = roundUp(25 * 4, job.tableAlignment), handle = 4 * (job.keys[0] & 0xffff);
    bool isWhole = true;
    for (uint region = 0; region < 4; region++) {
        uint first = region == 0 ? 0 : 6 * region - 2, size = given.at[first + 2];
        uint stride = region == 0 ? size : given.at[first + 4], record = stride == 0 ? size : stride;
        Job table = job;
        table.source = relocate(job, pair(given, first), size);
        table.target = add(job.target, uvec2(used, 0));
        table.count = size == 0 || pair(given, first) == uvec2(0) ? 0 : (size - 1) / record + 1;
        table.sourceStride = record;
        table.lastBytes = size - (table.count - 1) * record;
        table.tail = (max(record, handle) - handle) / 4;
        table.targetStride = roundUp(4 * (job.value + table.tail), job.recordAlignment);
        table.flags = region == 0 ? REQUIRED : 0;
        bool fits = used <= job.count && table.count <= (job.count - used) / table.targetStride;
        if (table.count == 0 ? region == 0 : !fits || table.source == uvec2(0)) {
            isWhole = false;
            table.count = 0;
        }
        translateAll(table);
        if (gl_LocalInvocationIndex == 0) {
            setPair(made, first, table.count == 0 ? uvec2(0) : table.target);
            setPair(made, first + 2, uvec2(table.count * table.targetStride, 0));
            if (region > 0) setPair(made, first + 4, uvec2(stride == 0 || table.count == 0 ? 0 : table.targetStride, 0));
        }
        used = roundUp(used + table.count * table.targetStride, job.tableAlignment);
    }
    if (gl_LocalInvocationIndex < 3) made.at[22 + gl_LocalInvocationIndex] = isWhole ? given.at[22 + gl_LocalInvocationIndex] : 0;
    if (!isWhole && given.at[22] != 0 && given.at[23] != 0 && given.at[24] != 0) Words(status).at[UNKNOWN_TABLE] = 1;
}

void main() {
    Job job = Jobs(jobs).at[gl_WorkGroupID.x];
    if ((job.flags & INTO_SETS) != 0) job.target = add(job.target, sets);
    // Lavapipe makes a short branch's loads even when it is not taken, so this one always has a place to read.
    bool isCounted = (job.flags & COUNTED) != 0;
    uint counted = Words(isCounted ? add(job.source, uvec2(-8, -1)) : jobs).at[0];
    if (isCounted) job.count = min(job.count, counted);
    if ((job.flags & COMMAND) != 0) translateCommand(job); else translateAll(job);
}
