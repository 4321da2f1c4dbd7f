// Extensions that say how a texture's image is stored.

import { Extension, ExtensionProperty, PropertyType } from "@gltf-transform/core";

/** An extension that marks textures. If it has a `source`, the plain one is kept as a fallback. */
export function imageExtension(name, { hasSource }) {
  class Mark extends ExtensionProperty {
    static EXTENSION_NAME = name;

    init() {
      this.extensionName = name;
      this.propertyType = `${name} mark`;
      this.parentTypes = [PropertyType.TEXTURE];
    }

    getDefaults() {
      return { ...super.getDefaults(), linkedTextureFallback: null };
    }
  }

  return class extends Extension {
    static EXTENSION_NAME = name;
    extensionName = name;
    prereadTypes = [PropertyType.TEXTURE];
    #fallbacks = new Map();

    preread({ jsonDoc }) {
      for (const definition of jsonDoc.json.textures ?? []) {
        const source = definition.extensions?.[name]?.source;
        if (source === undefined) continue;
        if (definition.source !== source) this.#fallbacks.set(definition, definition.source);
        definition.source = source;
      }
      return this;
    }

    read({ jsonDoc, textures }) {
      for (const definition of jsonDoc.json.textures ?? []) {
        if (!definition.extensions?.[name]) continue;
        const mark = new Mark(this.document.getGraph());
        mark.setRef("linkedTextureFallback", textures[this.#fallbacks.get(definition)] ?? null);
        textures[definition.source].setExtension(name, mark);
      }
      return this;
    }

    write({ jsonDoc, imageIndexMap }) {
      const images = new Map([...imageIndexMap].map(([texture, index]) => [index, texture]));
      for (const definition of jsonDoc.json.textures ?? []) {
        // The extension of a compressed image may have taken `source` already.
        const holders = [definition, ...Object.values(definition.extensions ?? {})];
        const source = holders.find((holder) => holder.source !== undefined)?.source;
        const mark = images.get(source)?.getExtension(name);
        if (!mark) continue;
        definition.extensions = { ...definition.extensions, [name]: hasSource ? { source } : {} };
        if (!hasSource) continue;
        // Under an extension of its own, a fallback might be loaded in place of the real image.
        const fallback = mark.getRef("linkedTextureFallback");
        if (/png|jpeg/.test(fallback?.getMimeType()))
          definition.source = imageIndexMap.get(fallback);
        else delete definition.source;
      }
      return this;
    }
  };
}
