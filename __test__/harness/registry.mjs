// A release as scripts/pack.mjs makes it, and an npm registry on loopback that serves it.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { PLATFORMS, currentPlatform, platformManifest } from "../../scripts/platforms.mjs";
import { root } from "../../scripts/shared.mjs";
import { writeFiles } from "./sandbox.mjs";

/** The tarballs, main package last. Libraries that this checkout has not built are placeholders, which cannot be loaded. */
export async function packRelease(sandbox) {
  const binaries = path.join(sandbox.root, "binaries");
  for (const platform of PLATFORMS) {
    for (const file of platformManifest(platform).files) {
      const built = path.join(root, "dist", file);
      const isOurs = platform === currentPlatform() && fs.existsSync(built);
      writeFiles(binaries, { [`${platform}/${file}`]: isOurs ? fs.readFileSync(built) : `Not built for ${platform}.` });
    }
  }
  const { code, stdout, stderr } = await sandbox.finish([process.execPath, path.join(root, "scripts/pack.mjs"), "release", binaries]);
  if (code !== 0) throw new Error(stderr);
  return stdout.trim().split("\n");
}

/** `downloads` lists the packages whose tarballs were fetched. */
export async function startRegistry(sandbox, tarballs) {
  const registry = { downloads: [] };
  const packages = (tarballs ?? (await packRelease(sandbox))).map((file) => ({
    manifest: JSON.parse(execFileSync("tar", ["-xzOf", file, "package/package.json"], { encoding: "utf8" })),
    bytes: fs.readFileSync(file),
  }));
  const server = createServer((request, response) => {
    const [, name, , tarball] = request.url.split("/");
    const { manifest, bytes } = packages.find((item) => item.manifest.name === name) ?? {};
    if (!manifest) return response.writeHead(404).end("{}");
    if (tarball) {
      registry.downloads.push(name);
      return response.end(bytes);
    }
    const { version } = manifest;
    const dist = { tarball: `${registry.url}/${name}/-/${name}-${version}.tgz`, integrity: `sha512-${createHash("sha512").update(bytes).digest("base64")}` };
    const versions = { [version]: { ...manifest, dist } };
    return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  registry.url = `http://127.0.0.1:${server.address().port}`;
  registry.close = () => {
    server.close();
    server.closeAllConnections();
  };
  return registry;
}
