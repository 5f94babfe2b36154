/* Which sanitizer or emulator a test is built for. */
#ifndef TESTS_UNIT_GC_SANITIZER_H
#define TESTS_UNIT_GC_SANITIZER_H

#ifdef __has_feature
#define UNDER_ASAN __has_feature(address_sanitizer)
#define UNDER_TSAN __has_feature(thread_sanitizer)
#elif defined(__SANITIZE_ADDRESS__)
#define UNDER_ASAN 1
#define UNDER_TSAN 0
#elif defined(__SANITIZE_THREAD__)
#define UNDER_ASAN 0
#define UNDER_TSAN 1
#else
#define UNDER_ASAN 0
#define UNDER_TSAN 0
#endif

#if UNDER_ASAN || UNDER_TSAN
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

/* make test-aarch64 defines this. */
#ifndef EMULATED
#define EMULATED 0
#endif

#endif
