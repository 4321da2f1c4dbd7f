// Extensions that are kept as JSON, with each index in them following what it points to.

import {
  Extension,
  ExtensionProperty,
  PropertyType,
  RefMap,
  TextureChannel,
  TextureInfo,
} from "@gltf-transform/core";

const CHANNELS = TextureChannel.R | TextureChannel.G | TextureChannel.B | TextureChannel.A;
/** For each kind of object, its list in the reader and its map in the writer. */
const HOLDERS = {
  scene: ["scenes", "sceneIndexMap"],
  node: ["nodes", "nodeIndexMap"],
  material: ["materials", "materialIndexMap"],
};
const KINDS = {
  ...HOLDERS,
  accessor: ["accessors", "accessorIndexMap"],
  image: ["textures", "imageIndexMap"],
};

function materialsOf(holder) {
  if (holder.propertyType === PropertyType.MATERIAL) return [holder];
  const primitives = holder.getMesh?.()?.listPrimitives() ?? [];
  return primitives.flatMap((primitive) => primitive.getMaterial() ?? []);
}

/**
 * An object in an extension's JSON, whose `field` is the index of a texture or one of `KINDS`.
 *
 * @typedef {{kind: string, at: object, field?: string, lightmap?: boolean}} Link
 */

/**
 * @param {(json: object) => Link[]} linksIn
 */
export function linkedExtension(name, linksIn) {
  class Part extends ExtensionProperty {
    static EXTENSION_NAME = name;

    init() {
      this.extensionName = name;
      this.propertyType = `${name} part`;
      this.parentTypes = ["Root", "Scene", "Node", "Material"];
    }

    getDefaults() {
      const linkedTextureInfo = new TextureInfo(this.graph, "linkedTextureInfo");
      return {
        ...super.getDefaults(),
        json: "",
        links: new RefMap(),
        linkedTexture: null,
        linkedTextureInfo,
      };
    }
  }

  return class extends Extension {
    static EXTENSION_NAME = name;
    extensionName = name;
    prewriteTypes = [PropertyType.MESH];

    #part() {
      return new Part(this.document.getGraph());
    }

    #textureLink(context, index, texCoord) {
      const link = this.#part();
      const texture = context.textures[context.jsonDoc.json.textures[index].source];
      link.setRef("linkedTexture", texture, { channels: CHANNELS });
      context.setTextureInfo(link.getRef("linkedTextureInfo"), { index, texCoord });
      return link;
    }

    /** `prune` drops the UV sets that a material does not use, and renumbers the rest. */
    #keepUvSets(context, material, index) {
      if (!material.getExtension(name)) material.setExtension(name, this.#part());
      for (const set of [0, 1]) {
        const link = this.#textureLink(context, index, set);
        material.getExtension(name).setRefMap("links", `TEXCOORD_${set}`, link);
      }
    }

    #readPart(context, holder, found) {
      const [part, json] = [this.#part(), structuredClone(found)];
      holder.setExtension(name, part);
      for (const [key, { kind, at, field = "index", lightmap }] of linksIn(json).entries()) {
        const target =
          kind === "texture"
            ? this.#textureLink(context, at[field], lightmap ? 1 : 0)
            : context[KINDS[kind][0]][at[field]];
        part.setRefMap("links", String(key), target ?? null);
        for (const material of lightmap ? materialsOf(holder) : []) {
          this.#keepUvSets(context, material, at[field]);
        }
        // So that `dedup` compares what it points to.
        at[field] = 0;
      }
      part.set("json", JSON.stringify(json));
    }

    read(context) {
      const { json } = context.jsonDoc;
      const holders = [[this.document.getRoot(), json]];
      for (const [list] of Object.values(HOLDERS)) {
        for (const [i, holder] of context[list].entries()) holders.push([holder, json[list][i]]);
      }
      for (const [holder, { extensions }] of holders) {
        if (extensions?.[name]) this.#readPart(context, holder, extensions[name]);
      }
      return this;
    }

    #linked(context, part) {
      const json = JSON.parse(part.get("json"));
      for (const [key, { kind, at, field = "index", lightmap }] of linksIn(json).entries()) {
        const target = part.getRefMap("links", String(key));
        const texture = kind === "texture" && target?.getRef("linkedTexture");
        at[field] = texture
          ? context.createTextureInfoDef(texture, target.getRef("linkedTextureInfo")).index
          : context[KINDS[kind]?.[1]]?.get(target);
        if (at[field] === undefined)
          throw new Error(`${name} points to a ${kind} that was removed`);
        if (lightmap) at.texCoord = 1;
      }
      return json;
    }

    /** Textures must be listed before the extensions for compressed images look for them. */
    prewrite(context) {
      for (const part of this.listProperties()) {
        const texture = part.getRef("linkedTexture");
        if (texture) context.createTextureInfoDef(texture, part.getRef("linkedTextureInfo"));
      }
      return this;
    }

    write(context) {
      const { json } = context.jsonDoc;
      const holders = [[this.document.getRoot(), json]];
      for (const [list, map] of Object.values(HOLDERS)) {
        for (const [holder, index] of context[map]) holders.push([holder, json[list][index]]);
      }
      for (const [holder, definition] of holders) {
        const part = holder.getExtension(name);
        if (!part?.get("json")) continue;
        definition.extensions = { ...definition.extensions, [name]: this.#linked(context, part) };
      }
      return this;
    }
  };
}
