// Swagger prints an SVG reply as its source. As an image it is a picture, and can run no script.
const svgAsImage = {
  wrapComponents: {
    responseBody: (Original, { React }) => (props) =>
      props.contentType?.includes("image/svg") && typeof props.content === "string"
        ? React.createElement("img", { alt: "The plot", src: `data:image/svg+xml,${encodeURIComponent(props.content)}` })
        : React.createElement(Original, props),
  },
};

SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#swagger-ui",
  deepLinking: true,
  tryItOutEnabled: true,
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  plugins: [svgAsImage],
});
