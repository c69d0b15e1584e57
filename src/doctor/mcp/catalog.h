/* What the MCP server says about itself. Each function writes members of a result. Pure. */
#pragma once

#include "libocispec/writer.h"

void catalog_write_identity(struct oci_writer *out, const char *key);
void catalog_write_capabilities(struct oci_writer *out);
void catalog_write_tools(struct oci_writer *out);
void catalog_write_resources(struct oci_writer *out);
void catalog_write_templates(struct oci_writer *out);
