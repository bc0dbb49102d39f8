#pragma once

/// @file
/// Says which symbols a shared build of the library exports.

/// Exported. Nothing else is.
#define MUNTIN_API [[gnu::visibility("default")]]
/// For a class that lies within an exported one, but is no part of the interface.
#define MUNTIN_HIDDEN [[gnu::visibility("hidden")]]
